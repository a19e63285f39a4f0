#include "fulmar/formats/sensor_log.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fulmar/core/angles.h"
#include "fulmar/formats/sensors/seabird.h"
#include "fulmar/formats/sensors/sensor_table.h"
#include "fulmar/formats/vehicle_log.h"

namespace fulmar {
namespace {

// Readings that share a time are averaged, as a spreadsheet drops the fractions of seconds.
// Longitudes cannot be, so the first stands.
void put_in_order(SensorSeries& series) {
  if (std::ranges::adjacent_find(series.times, std::greater_equal()) == series.times.end()) return;
  std::vector<std::size_t> order(series.times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return series.times[row]; });
  SensorSeries sorted{series.name};
  int repeats = 0;
  for (const std::size_t row : order) {
    if (sorted.times.empty() || sorted.times.back() != series.times[row]) {
      sorted.times.push_back(series.times[row]);
      sorted.values.push_back(series.values[row]);
      repeats = 1;
    } else if (series.name != "longitude" && series.name != "latitude") {
      sorted.values.back() += (series.values[row] - sorted.values.back()) / ++repeats;
    }
  }
  series = std::move(sorted);
}

// Fofonoff and Millard (1983), UNESCO Technical Papers in Marine Science 44.
double depth_from_pressure(double dbar, double latitude) {
  const double x = std::pow(std::sin(latitude * kDegree), 2);
  const double gravity = 9.780318 * (1 + (5.2788e-3 + 2.36e-5 * x) * x) + 1.092e-6 * dbar;
  return (((-1.82e-15 * dbar + 2.279e-10) * dbar - 2.2512e-5) * dbar + 9.72659) * dbar / gravity;
}

void add_depth_from_pressure(std::vector<SensorSeries>& log) {
  const auto named = [&](const char* name) {
    return std::ranges::find(log, name, &SensorSeries::name);
  };
  if (named("depth_m") != log.end() || named("pressure_dbar") == log.end()) return;
  // Latitude changes a depth by 0.3% at most.
  const double latitude = named("latitude") == log.end() ? 45 : named("latitude")->values[0];
  SensorSeries depth = *named("pressure_dbar");
  depth.name = "depth_m";
  for (double& value : depth.values) value = depth_from_pressure(value, latitude);
  log.push_back(std::move(depth));
}

void check_depth_is_positive_down(const Path& file, const SensorSeries& depth) {
  const auto [lowest, highest] = std::ranges::minmax(depth.values);
  if (lowest < -2 && highest < 0.5 && -lowest > 4 * highest) {
    throw FileError(file, "its depths reach {} m, but depth is positive down; change their sign",
                    lowest);
  }
}

std::vector<SensorSeries> read_by_format(const Path& file, DateOrder date_order,
                                         Progress* progress) {
  if (extension_of(file) == ".cnv") return read_seabird(file);
  if (!is_vehicle_log(file)) return read_sensor_table(file, date_order);
  VehicleLog log = read_vehicle_log(file);
  if (progress != nullptr) {
    for (const std::string& warning : log.warnings) progress->warn(warning);
  }
  return to_series(std::move(log));
}

}  // namespace

std::vector<SensorSeries> read_sensor_log(const Path& file, DateOrder date_order,
                                          Progress* progress) {
  std::vector<SensorSeries> log = read_by_format(file, date_order, progress);
  std::erase_if(log, [](const SensorSeries& series) { return series.times.empty(); });
  if (log.empty()) throw FileError(file, "holds no readings");
  add_depth_from_pressure(log);
  for (SensorSeries& series : log) {
    put_in_order(series);
    if (series.name == "depth_m") check_depth_is_positive_down(file, series);
  }
  std::ranges::sort(log, {}, &SensorSeries::name);
  return log;
}

}  // namespace fulmar
