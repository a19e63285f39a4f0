#include "fulmar/jobs/result_tables.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

using NamedCells = std::vector<std::pair<std::string, Cell>>;

// The bin's own columns. Their names do not depend on the key; without one the cells are empty.
NamedCells describe_bin(const Survey& survey, const Binning& binning, const BinKey* key) {
  const Grouping& by = binning.grouping;
  NamedCells cells;
  const auto add = [&](const char* name, const auto& value) {
    cells.emplace_back(name, key != nullptr ? Cell(value()) : Cell());
  };
  const auto parcel = [&]() -> auto& { return binning.parcels[key->parcel]; };
  const auto sample = [&]() -> auto& {
    return survey.samples()[by.frame ? parcel().sample : key->sample];
  };
  if ((by.sample || by.frame) && survey.datasets().size() > 1) {
    add("dataset", [&] { return sample().dataset->file().string(); });
  }
  if (by.sample) add("sample", [&] { return sample().record.name; });
  if (by.frame) {
    add("frame", [&] { return survey.describe(parcel()).name; });
    add("time", [&] { return time_text(parcel().time); });
    add("depth_m", [&] { return parcel().depth_m; });
  } else if (by.sample) {
    add("time", [&] { return time_text(sample().record.time); });
    add("depth_m", [&] { return whereabouts_of(sample().record).depth_m; });
    add("latitude", [&] { return sample().record.latitude; });
    add("longitude", [&] { return sample().record.longitude; });
  }
  if (by.time_s || by.time_months) {
    add("time_from", [&] { return format_time(binning.time_at(key->time_step)); });
    add("time_to", [&] { return format_time(binning.time_at(key->time_step + 1)); });
  }
  if (by.profile) add("profile", [&] { return key->profile; });
  if (by.profile || by.direction) {
    add("direction", [&] { return std::array{"up", "level", "down"}[key->direction + 1]; });
  }
  if (by.depth_m) {
    add("depth_from_m", [&] { return key->depth_step * *by.depth_m; });
    add("depth_to_m", [&] { return (key->depth_step + 1) * *by.depth_m; });
  }
  return cells;
}

// Puts the bin's own columns before each row, and where its figures come from after it.
class BinnedTable {
 public:
  BinnedTable(const Survey& survey, const Binning& binning, TableSink& table,
              std::initializer_list<std::string> figures)
      : survey_(survey), binning_(binning), table_(table) {
    std::vector<std::string> names;
    for (const auto& [name, cell] : describe_bin(survey, binning, nullptr)) names.push_back(name);
    names.insert(names.end(), figures);
    names.insert(names.end(), {"frames", "frames_left_out", "model", "rule", "validated_share"});
    table.columns(names);
  }

  void start(const Bin& bin) {
    bin_ = &bin;
    own_ = describe_bin(survey_, binning_, &bin.key);
  }

  void row(std::initializer_list<Cell> figures, std::int64_t validated, std::int64_t count) {
    std::vector<Cell> cells;
    for (const auto& [name, cell] : own_) cells.push_back(cell);
    cells.insert(cells.end(), figures);
    cells.insert(cells.end(), {bin_->parcels.size(), bin_->left_out, models_, rule_,
                               static_cast<double>(validated) / count});
    table_.row(cells);
  }

 private:
  const Survey& survey_;
  const Binning& binning_;
  TableSink& table_;
  std::string models_ = survey_.models();
  std::string rule_ = survey_.rule();
  const Bin* bin_ = nullptr;
  NamedCells own_;
};

// The total first, then by name.
std::vector<int> label_order(const Survey& survey) {
  std::vector<int> order(survey.labels().size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order.begin() + 1, order.end(), {},
                    [&](int label) { return std::pair(to_lower(survey.labels()[label]), label); });
  return order;
}

Cell volume_of(const Survey& survey, const Bin& bin) {
  return survey.has_volume() ? Cell(bin.volume_l) : Cell();
}

}  // namespace

void SizeTallies::add(const Sighting& sighting, std::optional<double> diameter) {
  const int bin = binning.bin_of[sighting.parcel];
  if (bin < 0 || !(diameter > 0) || sighting.weight <= 0) return;
  for (const int label : {kAllLabels, sighting.label}) {
    tallies[{bin, label}].add(*diameter, sighting.weight * binning.parcels[sighting.parcel].weight);
    if (sighting.validated) ++validated[{bin, label}];
    if (!binning.grouping.label) break;
  }
}

void write_concentrations(const Survey& survey, const ConcentrationTally& tally, TableSink& table) {
  const Binning& binning = tally.binning();
  BinnedTable rows(survey, binning, table,
                   {"label", "count", "volume_l", "per_l", "per_l_median", "per_l_sd", "per_l_low",
                    "per_l_high", "individuals"});
  const std::vector<int> order = label_order(survey);
  for (std::size_t bin = 0; bin < binning.bins.size(); ++bin) {
    rows.start(binning.bins[bin]);
    const std::vector<Concentration> results = tally.results(bin, order.size());
    for (const int label : order) {
      const Concentration& result = results[label];
      rows.row(
          {survey.labels()[label], result.count, volume_of(survey, binning.bins[bin]), result.per_l,
           result.median, result.sd, result.low, result.high, result.individuals},
          result.validated, result.count);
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
