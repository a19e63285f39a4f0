#include "fulmar/jobs/binned_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "fulmar/core/text.h"
#include "fulmar/jobs/result_tables.h"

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

}  // namespace

BinnedTable::BinnedTable(const Survey& survey, const Binning& binning, TableSink& table,
                         const std::vector<std::string>& figures)
    : survey_(survey), binning_(binning), table_(table) {
  std::vector<std::string> names;
  for (const auto& [name, cell] : describe_bin(survey, binning, nullptr)) names.push_back(name);
  names.insert(names.end(), figures.begin(), figures.end());
  names.insert(names.end(), {"frames", "frames_left_out", "model", "rule", "validated_share"});
  table.columns(names);
}

void BinnedTable::start(const Bin& bin) {
  bin_ = &bin;
  own_ = describe_bin(survey_, binning_, &bin.key);
}

void BinnedTable::row(const std::vector<Cell>& figures, std::int64_t validated, std::int64_t count,
                      double corrected_share) {
  const std::string rule = corrected_share == 0         ? rule_
                           : corrected_share > 1 - 1e-9 ? "corrected"
                                                        : "partly_corrected";
  std::vector<Cell> cells;
  cells.reserve(own_.size() + figures.size());
  for (const auto& [name, cell] : own_) cells.push_back(cell);
  cells.insert(cells.end(), figures.begin(), figures.end());
  cells.insert(cells.end(), {bin_->parcels.size(), bin_->left_out, models_, rule,
                             static_cast<double>(validated) / count});
  table_.row(cells);
}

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

Binning bin_or_refuse(const Survey& survey, std::span<const Parcel> parcels,
                      const Grouping& grouping) {
  const Path& file = survey.datasets().front().file();
  if (parcels.empty())
    throw FileError(file, "has no frames or samples, or none that pass the filters");
  Binning binning = bin_parcels(parcels, grouping);
  if (std::ranges::any_of(binning.bins, [](const Bin& bin) { return !bin.parcels.empty(); }))
    return binning;
  if (binning.left_out.contains("no_depth")) {
    throw FileError(file,
                    "has no depths; give `process` a navigation log with --nav, or import one or a "
                    "sample sheet");
  }
  if (binning.left_out.contains("no_time")) {
    throw FileError(file, "has no times; give `process` --fps, or import a sample sheet");
  }
  throw FileError(file, "every frame or sample is left out {}; `table frames` gives the reasons",
                  binning.left_out);
}

void require_frames(const Survey& survey) {
  if (std::ranges::any_of(survey.parcels(), &Parcel::frame)) return;
  throw FileError(survey.datasets().front().file(),
                  "holds whole samples, and this table is of frames; see `table concentration`");
}

void require_volume(const Survey& survey) {
  if (!survey.has_volume()) {
    const Parcel& first = survey.parcels().front();
    const bool is_imported = survey.samples()[first.sample].record.instrument == "silcam";
    const std::string again =
        fmt::format("run `{}` again with {}--path-length", is_imported ? "import" : "process",
                    survey.has_pixel_size() ? "" : "--pixel-size and ");
    throw FileError(
        survey.datasets().front().file(),
        "the volume of water is not known, so there are no concentrations; {}",
        first.frame != 0 ? again : "import a sample sheet with each sample's volume and split");
  }
}

}  // namespace fulmar
