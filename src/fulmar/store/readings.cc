#include "fulmar/store/readings.h"

#include <fmt/format.h>

#include <limits>

#include "fulmar/store/selection.h"

namespace fulmar {

void save_reading(Dataset& dataset, std::string_view quantity, UnixTime time, double value) {
  dataset.execute("REPLACE INTO readings VALUES (?, ?, ?)", quantity, time, value);
}

void save_readings(Dataset& dataset, const SensorSeries& series) {
  for (std::size_t index = 0; index < series.times.size(); ++index) {
    save_reading(dataset, series.name, series.times[index], series.values[index]);
  }
}

SensorSeries read_series(const Dataset& dataset, std::string_view quantity) {
  SensorSeries series{std::string(quantity)};
  Query query(dataset, "SELECT time, value FROM readings WHERE quantity = ? ORDER BY time",
              quantity);
  while (query.next()) query.read(series.times.emplace_back(), series.values.emplace_back());
  return series;
}

std::optional<double> reading_at(const Dataset& dataset, std::string_view quantity, UnixTime time,
                                 double max_gap_s) {
  constexpr double kSameTimeS = 1e-3;  // Logs round their times.
  Query before(dataset,
               "SELECT time, value FROM readings WHERE quantity = ? AND time <= ? "
               "ORDER BY time DESC LIMIT 1",
               quantity, time + kSameTimeS);
  if (!before.next()) return std::nullopt;
  const auto start = before.get<UnixTime>();
  const auto value = before.get<double>();
  if (time - start <= kSameTimeS) return value;
  Query after(dataset,
              "SELECT time, value FROM readings WHERE quantity = ? AND time > ? "
              "ORDER BY time LIMIT 1",
              quantity, time);
  if (!after.next()) return std::nullopt;
  const double gap_s = after.get<UnixTime>() - start;
  if (gap_s > max_gap_s) return std::nullopt;
  const auto wrapped = [&](double x) {
    return quantity == "longitude" ? std::remainder(x, 360) : x;
  };
  return wrapped(value + wrapped(after.get<double>() - value) * (time - start) / gap_s);
}

Whereabouts whereabouts_at(const Dataset& dataset, UnixTime time, const GapLimits& limits) {
  return {time, reading_at(dataset, "depth_m", time, limits.depth_s),
          reading_at(dataset, "latitude", time, limits.position_s),
          reading_at(dataset, "longitude", time, limits.position_s)};
}

void judge_depth(FrameRecord& frame, std::optional<double> surface_depth_m) {
  if (frame.status != kStatusOk && frame.status != "at_surface" && frame.status != "in_air") return;
  frame.status = kStatusOk;
  frame.reason.clear();
  const auto depth_m = frame.where.depth_m;
  if (!depth_m || !surface_depth_m || *depth_m >= *surface_depth_m) return;
  frame.status = *depth_m <= 0 ? "in_air" : "at_surface";
  frame.reason =
      fmt::format("at {:.2f} m, above the surface limit of {} m", *depth_m, *surface_depth_m);
}

LocateReport locate_by_readings(Dataset& dataset, std::optional<RowId> sample_id,
                                const GapLimits& limits) {
  const RowId first_sample = sample_id.value_or(0);
  const RowId last_sample = sample_id.value_or(std::numeric_limits<RowId>::max());
  LocateReport report;
  for (Query query(dataset,
                   "SELECT f.id, f.status, reason, f.time, depth_m, f.latitude, f.longitude, "
                   "surface_depth_m FROM samples s JOIN frames f ON sample_id = s.id "
                   "WHERE s.id BETWEEN ? AND ?",
                   first_sample, last_sample);
       query.next();) {
    FrameRecord frame;
    query.read(frame.id, frame.status, frame.reason, frame.where.time, frame.where.depth_m,
               frame.where.latitude, frame.where.longitude);
    ++report.frames;
    if (!frame.where.time) continue;
    const Whereabouts logged = whereabouts_at(dataset, *frame.where.time, limits);
    report.frames_with_depth += logged.depth_m ? 1 : 0;
    report.frames_with_position += logged.latitude && logged.longitude ? 1 : 0;
    frame.where = inherit(logged, frame.where);
    judge_depth(frame, query.get<std::optional<double>>());
    dataset.execute(
        "UPDATE frames SET (status, reason, depth_m, latitude, longitude) = (?, ?, ?, ?, ?) "
        "WHERE id = ?",
        frame.status, frame.reason, frame.where.depth_m, frame.where.latitude,
        frame.where.longitude, frame.id);
  }
  for (Query query(dataset,
                   "SELECT id, time FROM objects "
                   "WHERE time IS NOT NULL AND sample_id BETWEEN ? AND ?",
                   first_sample, last_sample);
       query.next();) {
    const auto id = query.get<RowId>();
    const Whereabouts where = whereabouts_at(dataset, query.get<UnixTime>(), limits);
    dataset.execute(
        "UPDATE objects SET depth_m = coalesce(?, depth_m), latitude = coalesce(?, latitude), "
        "longitude = coalesce(?, longitude) WHERE id = ?",
        where.depth_m, where.latitude, where.longitude, id);
  }
  return report;
}

}  // namespace fulmar
