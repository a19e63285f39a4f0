#include "fulmar/jobs/result_tables.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/jobs/binned_table.h"

namespace fulmar {

void SizeTallies::add(const Sighting& sighting, std::optional<double> diameter,
                      double volume_factor) {
  const int bin = binning.bin_of[sighting.parcel];
  if (bin < 0 || !(diameter > 0) || sighting.weight <= 0) return;
  for (const int label : {kAllLabels, sighting.label}) {
    tallies[{bin, label}].add(*diameter, sighting.weight * binning.parcels[sighting.parcel].weight,
                              volume_factor);
    if (sighting.validated) ++validated[{bin, label}];
    if (!binning.grouping.label) break;
  }
}

void write_concentrations(const Survey& survey, const ConcentrationTally& tally, TableSink& table) {
  const Binning& binning = tally.binning();
  BinnedTable rows(survey, binning, table,
                   {"label", "count", "volume_l", "per_l", "per_l_median", "per_l_sd", "per_l_low",
                    "per_l_high", "individuals", "per_l_uncorrected", "corrected_share"});
  const std::vector<int> order = label_order(survey);
  for (std::size_t bin = 0; bin < binning.bins.size(); ++bin) {
    rows.start(binning.bins[bin]);
    const std::vector<Concentration> results = tally.results(bin, order.size());
    for (const int label : order) {
      const Concentration& result = results[label];
      rows.row({survey.labels()[label], result.count, volume_of(survey, binning.bins[bin]),
                result.per_l, result.median, result.sd, result.low, result.high, result.individuals,
                result.uncorrected_per_l, result.corrected_share},
               result.validated, result.count, result.corrected_share);
    }
  }
}

void write_sizes(const Survey& survey, const SizeTallies& sizes, const SlopeRange& range,
                 TableSink& table) {
  constexpr double kMicrolitresInCubicUm = 1e-9;
  const Binning& binning = sizes.binning;
  const std::string unit = survey.has_pixel_size() ? "um" : "px";
  BinnedTable rows(survey, binning, table,
                   {"label", "size_from_" + unit, "size_mid_" + unit, "size_to_" + unit, "count",
                    "volume_l", "per_l", "per_l_per_" + unit, "ul_per_l", "volume_share",
                    "d50_" + unit, "slope", "outside_bins"});
  const std::vector<int> order =
      binning.grouping.label ? label_order(survey) : std::vector{kAllLabels};
  for (int index = 0; index < std::ssize(binning.bins); ++index) {
    const Bin& bin = binning.bins[index];
    const double litres = bin.weighted_volume_l;  // Where it is 0 the cells come out empty.
    rows.start(bin);
    for (const int label : order) {
      const std::pair key(index, label);
      const SizeSpectrum spectrum =
          sizes.tallies.contains(key) ? sizes.tallies.at(key).spectrum(range) : SizeSpectrum();
      for (int size = 0; size < kSizeBins; ++size) {
        const auto [count, number, volume] = spectrum.bins[size];
        const double from = size_bin_edge(size);
        const double to = size_bin_edge(size + 1);
        rows.row({survey.labels()[label], from, size_bin_middle(size), to, count,
                  volume_of(survey, bin), number / litres, number / litres / (to - from),
                  survey.has_pixel_size() ? Cell(kMicrolitresInCubicUm * volume / litres) : Cell(),
                  volume / spectrum.total.volume, spectrum.d50, spectrum.slope, spectrum.outside},
                 sizes.validated.contains(key) ? sizes.validated.at(key) : 0, spectrum.total.count);
      }
    }
  }
}

void write_facts(const Survey& survey, const Binning& binning, JobOutput& output) {
  std::int64_t counted = 0;
  double volume_l = 0;
  for (const Bin& bin : binning.bins) {
    counted += bin.parcels.size();
    volume_l += bin.volume_l;
  }
  std::vector<std::string> reasons;
  reasons.reserve(binning.left_out.size());
  for (const auto& [reason, count] : binning.left_out) {
    reasons.push_back(fmt::format("{} {}", count, reason));
  }
  output.fact("frames", counted);
  output.fact("volume_l", survey.has_volume() ? Cell(volume_l) : Cell());
  output.fact("frames_left_out", std::ssize(binning.parcels) - counted);
  output.fact("left_out", fmt::format("{}", fmt::join(reasons, ", ")));
  output.fact("model", survey.models());
  output.fact("rule", survey.rule());
}

}  // namespace fulmar
