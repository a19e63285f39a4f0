#pragma once

// The traits of a survey's objects. Nothing is stored: they are measured from masks and crops when
// asked for, on all cores, and handed on in order.

#include "fulmar/core/progress.h"
#include "fulmar/jobs/traits/keypoint_traits.h"
#include "fulmar/jobs/traits/movement.h"
#include "fulmar/jobs/traits/part_traits.h"
#include "fulmar/store/survey_correction.h"
#include "fulmar/traits/equations.h"

namespace fulmar {

enum class TraitEffort {
  kSkip,
  kSize,     // Area, axes and volumes.
  kMass,     // And the inferred traits, with whatever they need.
  kOutline,  // All but the skeleton, the body and what is inferred.
  kAll,
};

class TraitSurvey {
 public:
  TraitSurvey(Survey& survey, TraitOptions options, Progress& progress);
  TraitSurvey(const TraitSurvey&) = delete;
  TraitSurvey& operator=(const TraitSurvey&) = delete;

  [[nodiscard]] Survey& survey() const { return survey_; }
  [[nodiscard]] const EquationSet& equations() const { return equations_; }

  // Of a row's numbers. The inferred traits are the last.
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  // Throws UsageError, and lists the columns.
  [[nodiscard]] std::size_t column(std::string_view name) const;

  // The least that gives these columns.
  [[nodiscard]] TraitEffort effort_for(const std::vector<std::string>& names) const;

  // From the top of the taxonomy down to the label.
  [[nodiscard]] std::vector<std::string> lineage(const std::string& label) const;

  using Choose = std::function<TraitEffort(const Sighting&, const SelectedObject&)>;
  using Visit = std::function<void(const Sighting&, const SelectedObject&, const TraitRow&)>;
  // With a correction, the objects are its own, each measured for every label that it may have.
  void for_each(const Choose& choose, const Visit& visit,
                const SurveyCorrection* correction = nullptr);

  // A row's numbers, with the traits that are inferred if the object has this label.
  [[nodiscard]] std::vector<double> numbers_as(const std::string& label, const TraitRow& row);

 private:
  struct Task;

  [[nodiscard]] std::vector<std::string> measured_columns() const;
  [[nodiscard]] const EquationSet::Plan& plan_for(const std::string& label);
  [[nodiscard]] std::optional<double> temperature_at(const Dataset& dataset,
                                                     const SelectedObject& object) const;
  void prepare_for(const EquationSet::Plan& plan, Task& task);
  void measure(const Dataset& dataset, Task& task) const;
  void infer(const Task& task, double cells, TraitRow& row) const;

  Survey& survey_;
  TraitOptions options_;
  Progress& progress_;
  bool with_pixels_;
  PartTraits parts_{survey_, options_};
  KeypointTraits keypoints_{survey_, options_};
  std::vector<std::string> columns_ = measured_columns();
  EquationSet equations_;
  std::size_t temperature_column_ = column("temperature_c");
  std::size_t cells_column_ = column("cells");
  std::size_t sac_area_column_ = column("lipid_sac_area_um2");
  std::map<std::string, std::vector<std::string>> lineages_;
  std::map<std::string, EquationSet::Plan> plans_;
  std::map<Path, Swimmers> swimmers_;
};

}  // namespace fulmar
