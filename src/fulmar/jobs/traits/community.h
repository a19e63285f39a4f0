#pragma once

// What a community's traits add up to, for `table` and for the report. Each takes objects one by
// one, and then writes a table.

#include "fulmar/core/table.h"
#include "fulmar/ecology/concentration.h"
#include "fulmar/ecology/distribution.h"
#include "fulmar/ecology/size_spectrum.h"
#include "fulmar/ecology/volume_spectrum.h"
#include "fulmar/jobs/traits/trait_survey.h"
#include "fulmar/store/crowded_frames.h"

namespace fulmar {

inline constexpr double kMm3PerUm3 = 1e-9;

// With the frames that its own stands for. 0 if it is in no bin.
[[nodiscard]] double weight_in(const Binning& binning, const Sighting& sighting);

// Normalised biovolume size spectra. Only the total is kept unless the grouping is by label.
class SpectrumTable {
 public:
  SpectrumTable(const TraitSurvey& traits, const Binning& binning, double linger);

  void add(const Sighting& sighting, const SelectedObject& object, const TraitRow& row);
  void write(const SlopeRange& range_um, TableSink& table) const;

 private:
  struct Tally {
    VolumeSpectrum spectrum;
    std::int64_t count = 0;
    std::int64_t validated = 0;
  };

  const Survey& survey_;
  VolumeFactors crowding_{survey_};
  const Binning& binning_;
  double linger_;
  std::size_t column_;
  std::map<std::pair<int, int>, Tally> tallies_;
};

class DistributionTable {
 public:
  // With no names: a few traits of size, form, opacity and speed.
  DistributionTable(const TraitSurvey& traits, const Binning& binning,
                    std::vector<std::string> names);

  void add(const Sighting& sighting, const SelectedObject& object, const TraitRow& row);
  void write(TableSink& table) const;

 private:
  const Survey& survey_;
  const Binning& binning_;
  std::vector<std::string> names_;
  std::vector<std::size_t> columns_;
  // By bin and label: for each object its weight, whether it is validated, and then its traits.
  std::map<std::pair<int, int>, std::vector<float>> rows_;
};

// Among the labels that are organisms.
void write_diversity(const TraitSurvey& traits, const ConcentrationTally& tally, TableSink& table);

}  // namespace fulmar
