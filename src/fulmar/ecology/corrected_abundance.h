#pragma once

// Concentrations corrected for the classifier's mistakes.
//
// In a cell that the random subsample covers, an object that was answered counts as what it is, and
// every other counts in shares towards the classes that it may be (error_model.h). These counts get
// the usual interval for counting and patchiness. The classifier's part is added in squares: the
// spread of the bootstrap, the luck of which objects were mistaken, strata that stray from the
// model, and mistakes of kinds that the subsample missed.

#include <cmath>
#include <string>

#include "fulmar/ecology/concentration.h"
#include "fulmar/ecology/error_model.h"
#include "fulmar/ecology/interval.h"

namespace fulmar {

inline constexpr std::size_t kErrorReplicates = 30;

// Labels here are the objects' own. `AuditedSurvey::shown_as` turns them into a table's.
struct AuditedObject {
  Sighting sighting;       // With the label in force.
  bool in_survey = true;   // If not, it only informs the model.
  std::int32_t cell = -1;  // Of its draw; -1 where the subsample does not cover it.
  std::int32_t draw = 0;
  std::int32_t group = 0;
  bool is_answer = false;
  bool is_certain = false;  // Its label counts as it is: an answer, or seen by other means.
  bool is_seen = false;     // By a person.
  float log_diameter = NAN;
};

struct AuditedSurvey {
  std::vector<AuditedObject> objects;  // In the order that a tally wants them.
  std::vector<std::vector<PredictedGroup>>
      groups;                                // By draw. Draws borrow nothing from each other.
  std::vector<std::optional<int>> shown_as;  // Empty for labels that are not wanted.
  double linger = 1;
  std::vector<std::string> names;  // Of the labels.
};

class AbundanceCorrector {
 public:
  explicit AbundanceCorrector(AuditedSurvey survey);

  // From now on the tally's results are corrected wherever the subsample covers.
  void correct(ConcentrationTally& tally) const;

  struct Draw {
    std::vector<AuditCounts> cells;
    std::vector<ErrorModel> replicates;
    std::vector<std::vector<int>> labels;  // By group: its prediction, and all that answers gave.
    std::vector<float> large_from;         // By group: the log diameter of its few largest answers.
  };
  [[nodiscard]] const std::vector<Draw>& draws() const { return draws_; }
  [[nodiscard]] const AuditedSurvey& survey() const { return survey_; }

  // For biomass. Few answers are as large as the objects that matter most, so there a person's
  // label stands however the object was picked.
  [[nodiscard]] bool weighs_as_labelled(const AuditedObject& object) const;
  // What an object may truly be. It points into an object that weighs as it is labelled.
  [[nodiscard]] std::span<const int> possible_labels(const AuditedObject& object) const;

 private:
  AuditedSurvey survey_;
  std::vector<Draw> draws_;
};

// The steps that corrected_biomass.h shares.

void count_into(AuditCounts& counts, const AuditedObject& object);

// Noise is magnified as far as a class's own factor rests on objects that it shares with others.
[[nodiscard]] double noise_gain(double mixed_objects, double objects);

// That a mistake of a kind which no answer has shown adds to a class with this share of the
// objects.
[[nodiscard]] double chance_of_unseen(double share, std::size_t labels);

[[nodiscard]] Interval with_classifier_error(double estimate, Interval counting, double sd);

}  // namespace fulmar
