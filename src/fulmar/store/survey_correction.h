#pragma once

// Corrects a survey's concentrations and biomass with its datasets' random subsamples.

#include <memory>

#include "fulmar/ecology/concentration.h"
#include "fulmar/store/survey.h"

namespace fulmar {

class AbundanceCorrector;
struct AuditedObject;

inline constexpr int kLabelNotShown = -1;

class SurveyCorrection {
 public:
  // It does nothing if no subsample covers anything, if the options ask for plain counts, or if
  // they choose objects by status, score, tag or cluster: those ask about the labels as they are.
  // It may add to the survey's labels.
  explicit SurveyCorrection(Survey& survey);

  [[nodiscard]] bool is_active() const { return corrector_ != nullptr; }
  void apply(ConcentrationTally& tally) const;

  // These two only if it is active.
  [[nodiscard]] const AbundanceCorrector& corrector() const { return *corrector_; }

  // As Survey::for_each_sighting, but of every object that may truly have a wanted label. The
  // sighting has the label in force, or kLabelNotShown if that is not wanted.
  using Visit = std::function<void(const Sighting&, const SelectedObject&, const AuditedObject&)>;
  void for_each_object(const Visit& visit) const;

 private:
  const Survey& survey_;
  // By dataset: each object's id and its place among the corrector's, in the order of the ids.
  std::vector<std::vector<std::pair<RowId, std::size_t>>> places_;
  std::shared_ptr<const AbundanceCorrector> corrector_;
};

}  // namespace fulmar
