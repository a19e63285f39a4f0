#include "fulmar/jobs/report/record.h"

#include "fulmar/jobs/report/page.h"
#include "fulmar/jobs/result_tables.h"

namespace fulmar {
namespace {

constexpr std::size_t kStretches = 240;
constexpr std::size_t kMostListed = 40;

struct Mean {
  double sum = 0;
  double count = 0;

  void add(std::optional<double> value) {
    sum += value.value_or(0);
    count += value.has_value();
  }
  [[nodiscard]] double value() const { return sum / count; }
};

// The first rows of a query over all datasets. Every column is read as text.
std::string listing(const Survey& survey, const std::vector<std::string>& columns,
                    std::string_view sql) {
  ReportTable table;
  table.columns(columns);
  std::size_t listed = 0;
  for (const Dataset& dataset : survey.datasets()) {
    for (Query query(dataset, sql); listed < kMostListed && query.next(); ++listed) {
      std::vector<Cell> cells(columns.size());
      for (Cell& cell : cells) cell = query.get<std::string>();
      table.row(cells);
    }
  }
  return table.json();
}

}  // namespace

std::string health_json(const Survey& survey, std::span<const std::int64_t> objects) {
  struct Verdict {
    std::int64_t count = 0;
    std::string example;
    std::string reason;
  };
  std::map<std::string_view, Verdict> verdicts;
  ReportTable stretches;
  stretches.columns(
      {"from", "to", "left_out", "objects", "volume_l", "brightness", "noise", "depth_m"});
  const std::span<const Parcel> parcels = survey.parcels();
  const std::size_t length = (parcels.size() + kStretches - 1) / kStretches;
  for (std::size_t first = 0; first < parcels.size(); first += length) {
    const std::size_t end = std::min(first + length, parcels.size());
    Mean left_out, load, volume, brightness, noise, depth;
    for (std::size_t index = first; index < end; ++index) {
      const Parcel& parcel = parcels[index];
      const FrameRecord frame = survey.describe(parcel);
      const bool counts = parcel.left_out.empty();
      Verdict& verdict = verdicts[counts ? kStatusOk : parcel.left_out];
      if (verdict.count++ == 0 && !counts) verdict = {1, frame.name, frame.reason};
      left_out.add(!counts);
      depth.add(parcel.depth_m);
      brightness.add(frame.brightness);
      noise.add(frame.noise);
      if (counts) load.add(objects[index]);
      if (counts && survey.has_volume()) volume.add(parcel.volume_l);
    }
    stretches.row({first, end, left_out.value(), load.value(), volume.value(), brightness.value(),
                   noise.value(), depth.value()});
  }
  ReportTable statuses;
  statuses.columns({"status", "count", "example", "reason"});
  for (const auto& [status, verdict] : verdicts) {
    statuses.row({status, verdict.count, verdict.example, verdict.reason});
  }
  return json_object({{"statuses", statuses.json()}, {"stretches", stretches.json()}});
}

std::string provenance_json(const Survey& survey) {
  ReportTable samples;
  samples.columns({"name", "instrument", "time", "pixel_size_um", "path_length_mm", "volume_l",
                   "subsample_fraction", "status"});
  for (const auto& [dataset, sample] :
       std::span(survey.samples()).first(std::min(kMostListed, survey.samples().size()))) {
    samples.row({sample.name, sample.instrument, time_text(sample.time), sample.pixel_size_um,
                 sample.path_length_mm, sample.volume_l, sample.subsample_fraction, sample.status});
  }
  return json_object(
      {{"samples", samples.json()},
       {"sample_count", Cell(survey.samples().size()).json()},
       {"models",
        listing(survey, {"name", "sha256", "bundled"}, "SELECT name, sha256, bundled FROM models")},
       {"runs",
        listing(survey, {"time", "command", "version", "settings"},
                "SELECT strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch'), command, version, "
                "substr(settings, 1, 4000) FROM runs ORDER BY id DESC")}});
}

}  // namespace fulmar
