#pragma once

// The tables of concentrations and sizes, for `table` and for the report.

#include "fulmar/ecology/concentration.h"
#include "fulmar/ecology/size_spectrum.h"
#include "fulmar/jobs/job.h"
#include "fulmar/store/survey.h"

namespace fulmar {

inline std::string time_text(std::optional<UnixTime> time) {
  return time ? format_time(*time) : "";
}

// Size tallies by bin and label. Only the total is kept unless the grouping is by label.
struct SizeTallies {
  Binning binning;
  std::map<std::pair<int, int>, SizeTally> tallies;
  std::map<std::pair<int, int>, std::int64_t> validated;

  void add(const Sighting& sighting, std::optional<double> diameter, double volume_factor);
};

void write_concentrations(const Survey& survey, const ConcentrationTally& tally, TableSink& table);

// A row for each size bin. In pixels if nothing has a pixel size.
void write_sizes(const Survey& survey, const SizeTallies& sizes, const SlopeRange& range,
                 TableSink& table);

// How much water counted, what was left out and why, and the model and rule.
void write_facts(const Survey& survey, const Binning& binning, JobOutput& output);

}  // namespace fulmar
