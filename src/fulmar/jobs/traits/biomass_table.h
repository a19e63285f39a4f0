#pragma once

// Biovolume and each inferred trait, per litre, for `table` and for the report.

#include "fulmar/core/table.h"
#include "fulmar/ecology/corrected_biomass.h"
#include "fulmar/jobs/traits/trait_survey.h"
#include "fulmar/store/survey_correction.h"

namespace fulmar {

class BiomassTable {
 public:
  BiomassTable(TraitSurvey& traits, const Binning& binning, const SurveyCorrection& correction);

  // Measures the objects once for all the tables, which share their traits and correction. `also`
  // is shown those objects that count under their own label.
  static void fill(std::span<BiomassTable* const> tables, const TraitSurvey::Visit& also = {});

  void write(TableSink& table) const;

  // Says where carbon is known for only part of the biovolume, so that the total is too low.
  void note_gaps(Progress& progress) const;

 private:
  struct Quantity {
    std::string name;  // As in carbon_ug.
    std::size_t column;
    double factor;
  };
  struct Coverage {
    std::int64_t count = 0;
    std::int64_t validated = 0;
    double objects = 0;  // Weighted.
    double sized = 0;
    std::vector<double> biovolume;  // Of the objects that have each quantity.
  };

  [[nodiscard]] bool counts(const Sighting& sighting) const;
  [[nodiscard]] Coverage& coverage_of(const Sighting& sighting, int label);
  void count(const Sighting& sighting);
  void cover(const Sighting& sighting, int label, double share, std::span<const double> amounts);
  void add_plain(const Sighting& sighting, std::span<const double> amounts);
  void add_in_shares(const AuditedObject& object, std::span<const double> amounts);

  TraitSurvey& traits_;
  const Binning& binning_;
  const SurveyCorrection& correction_;
  std::vector<Quantity> quantities_;
  std::vector<BiomassTally> plain_;  // By quantity, unless there is a correction.
  std::optional<CorrectedBiomass> corrected_;
  std::map<std::pair<int, int>, Coverage> coverage_;  // By bin and label.
};

}  // namespace fulmar
