#pragma once

#include "fulmar/jobs/mission/recorded_survey.h"

namespace fulmar {

struct MapGridOptions {
  std::optional<double> size_m;
  std::optional<double> height_m;

  void declare(Settings& settings);
};

// Chlorophyll, temperature and salinity: a fitted map for each that the dataset has up to `time`.
// They drift with the currents as these became known.
[[nodiscard]] std::vector<DriftingMap> map_sensors(const Dataset& dataset,
                                                   const RecordedSurvey& survey,
                                                   const MapOptions& options, UnixTime time);

struct MappedClass {
  int channel = 0;
  double threshold_per_l = 0;
};

// Samples the maps on a regular grid over the sampled water, and writes that as CF netCDF.
void write_map_grid(const Path& file, const LocalFrame& frame, const DriftingMap& plankton,
                    std::span<const MappedClass> classes, std::span<const DriftingMap> sensors,
                    const MapGridOptions& options, Progress& progress);

// The chance that a concentration with this logarithm is above the threshold.
[[nodiscard]] double chance_above(Gaussian log_per_l, double threshold_per_l);

}  // namespace fulmar
