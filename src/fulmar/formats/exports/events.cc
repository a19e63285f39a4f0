#include "fulmar/formats/exports/events.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "fulmar/core/geodesy.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {
namespace {

class Spread {
 public:
  void add(std::optional<double> value) {
    if (!value) return;
    range_ = range_ ? Range{std::min(range_->low, *value), std::max(range_->high, *value)}
                    : Range{*value, *value};
    mean_ += (*value - mean_) / ++count_;
  }
  [[nodiscard]] std::optional<Range> range() const { return range_; }
  [[nodiscard]] std::optional<double> mean() const {
    return range_ ? std::optional(mean_) : std::nullopt;
  }

 private:
  std::optional<Range> range_;
  double mean_ = 0;
  double count_ = 0;
};

std::optional<GeoPoint> position_of(const SurveySample& sample, const Parcel& parcel) {
  Whereabouts where;
  if (Query query(*sample.dataset, "SELECT latitude, longitude FROM frames WHERE id = ?",
                  parcel.frame);
      query.next()) {
    query.read(where.latitude, where.longitude);
  }
  where = inherit(where, whereabouts_of(sample.record));
  if (!where.latitude || !where.longitude) return std::nullopt;
  return GeoPoint{*where.latitude, *where.longitude};
}

void locate(const Survey& survey, const Binning& binning, const Bin& bin, Event& event) {
  Spread time;
  Spread depth;
  Spread latitude;
  Spread longitude;
  std::vector<GeoPoint> points;
  for (const std::size_t index : bin.parcels) {
    const Parcel& parcel = binning.parcels[index];
    const SurveySample& sample = survey.samples()[parcel.sample];
    if (!sample.record.instrument.empty()) event.instruments.insert(sample.record.instrument);
    time.add(parcel.time);
    if (parcel.frame != 0) {
      depth.add(parcel.depth_m);
    } else {
      depth.add(sample.record.depth_from_m);
      depth.add(sample.record.depth_to_m);
    }
    if (const auto point = position_of(sample, parcel)) {
      points.push_back(*point);
      latitude.add(point->latitude);
      // Counted from the first, so that a track over the date line has its middle there.
      longitude.add(std::remainder(point->longitude - points[0].longitude, 360));
    }
  }
  event.centre = {time.mean(), depth.mean(), latitude.mean()};
  event.times = time.range();
  event.depths_m = depth.range();
  if (points.empty()) return;
  event.centre.longitude = std::remainder(points[0].longitude + *longitude.mean(), 360);
  for (const GeoPoint point : points) {
    event.radius_m = std::max(event.radius_m,
                              distance_m({*event.centre.latitude, *event.centre.longitude}, point));
  }
}

void name(const Survey& survey, const Binning& binning, const Bin& bin, Event& event) {
  const Grouping& by = binning.grouping;
  const BinKey& key = bin.key;
  const Parcel& parcel = binning.parcels[key.parcel];
  const SurveySample& sample = survey.samples()[by.frame ? parcel.sample : key.sample];
  std::vector<std::string> parts{by.sample || by.frame
                                     ? sample.record.name
                                     : survey.datasets().front().file().stem().string()};
  if (by.profile) parts.push_back(fmt::format("profile{}", key.profile));
  if (by.direction) parts.emplace_back(std::array{"up", "level", "down"}[key.direction + 1]);
  event.feature = fmt::format("{}", fmt::join(parts, "_"));
  if (by.time_s || by.time_months) parts.push_back(format_time(binning.time_at(key.time_step)));
  if (by.frame && parcel.frame != 0) {
    parts.push_back(
        *sample.dataset->value<std::string>("SELECT name FROM frames WHERE id = ?", parcel.frame));
  }
  if (by.depth_m) {
    event.feature = fmt::format("{}", fmt::join(parts, "_"));
    event.depths_m = {key.depth_step * *by.depth_m, (key.depth_step + 1) * *by.depth_m};
    event.centre.depth_m = (event.depths_m->low + event.depths_m->high) / 2;
    parts.push_back(fmt::format("{:g}-{:g}m", event.depths_m->low, event.depths_m->high));
  }
  event.id = fmt::format("{}", fmt::join(parts, "_"));
}

}  // namespace

Binning bin_for_export(const Export& run, const std::string& otherwise) {
  if (run.options.survey.filter.include_left_out) {
    throw UsageError("--include-left-out is for lists of objects, not for concentrations");
  }
  const std::span<const Parcel> parcels = run.survey.parcels();
  std::vector<std::string> by = run.options.by;
  if (by.empty()) {
    by = {"sample"};
    const bool timed_frames = std::ranges::all_of(parcels, [](const Parcel& parcel) {
      return !parcel.left_out.empty() || (parcel.frame != 0 && parcel.time);
    });
    if (timed_frames && !otherwise.empty()) by.push_back(otherwise);
  }
  Binning binning = bin_parcels(parcels, parse_grouping(by));
  if (std::ranges::all_of(binning.bins, [](const Bin& bin) { return bin.parcels.empty(); })) {
    throw FileError(run.survey.datasets().front().file(),
                    "no frame or sample is left to count {}; `table frames` lists them",
                    binning.left_out);
  }
  return binning;
}

std::vector<Event> describe_events(const Survey& survey, const Binning& binning) {
  std::vector<Event> events(binning.bins.size());
  UniqueNames ids;
  for (std::size_t index = 0; index < events.size(); ++index) {
    locate(survey, binning, binning.bins[index], events[index]);
    name(survey, binning, binning.bins[index], events[index]);
    events[index].id = ids.claim(events[index].id);
  }
  return events;
}

}  // namespace fulmar
