#include "fulmar/formats/dvl_log.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "fulmar/formats/sensor_log.h"
#include "fulmar/formats/vehicle_log.h"

namespace fulmar {
namespace {

constexpr double kAntennaDepthM = 1;  // A position given for deeper than this was dead-reckoned.

void read_fixes(const Path& file, DvlLog& log, Progress& progress) {
  std::map<std::string, std::map<UnixTime, double>> columns;
  for (const SensorSeries& series : read_sensor_log(file)) {
    auto& column = columns[series.name];
    for (std::size_t row = 0; row < series.times.size(); ++row) {
      column[series.times[row]] = series.values[row];
    }
  }
  const auto& longitudes = columns["longitude"];
  const auto& depths = columns["depth_m"];
  for (const auto& [time, latitude] : columns["latitude"]) {
    const auto depth = depths.lower_bound(time);
    if (!longitudes.contains(time) || (depth != depths.end() && depth->second > kAntennaDepthM)) {
      continue;
    }
    const GeoPoint place{latitude, longitudes.at(time)};
    if (!log.origin) log.origin = place;
    log.fixes.push_back({time, LocalFrame(*log.origin).to_local(place)});
  }
  if (log.fixes.empty()) throw FileError(file, "it has no latitude and longitude at the surface");
  if (log.fixes.front().time > log.readings.back().time + 3600 ||
      log.fixes.back().time < log.readings.front().time - 3600) {
    throw FileError(file, "it starts at {} and ends at {}, but the DVL's log starts at {}",
                    format_time(log.fixes.front().time), format_time(log.fixes.back().time),
                    format_time(log.readings.front().time));
  }
  if (depths.empty()) {
    progress.note(fmt::format("{} has no depths, so every position counts as a satellite fix",
                              file.string()));
  }
}

// From fix to fix, by the velocity over the ground, or else through the water.
void dead_reckon(DvlLog& log) {
  constexpr double longest_gap_s = 60;
  auto fix = log.fixes.begin();
  SurfaceFix latest{log.readings.front().time, log.fixes.empty() ? LocalPoint{} : fix->position};
  for (DvlReading& reading : log.readings) {
    for (; fix != log.fixes.end() && fix->time <= reading.time; ++fix) latest = *fix;
    const Velocity velocity =
        reading.over_ground.value_or(reading.through_water.value_or(Velocity{}));
    const double seconds = std::min(reading.time - latest.time, longest_gap_s);
    reading.position = {latest.position.east_m + velocity.east_m_s * seconds,
                        latest.position.north_m + velocity.north_m_s * seconds};
    latest = {reading.time, reading.position};
  }
}

std::pair<DvlLog, DvlLogCounts> read_pd0_log(const Path& file, const DvlLogOptions& options,
                                             Progress& progress) {
  DvlLog log;
  Pd0CellCounts cells;
  const Pd0Report found = read_pd0(read_file(file), [&](const Pd0Ensemble& ensemble) {
    progress.throw_if_cancelled();
    append_readings(ensemble, options.screening, log.readings, cells);
  });
  const std::string damage = fmt::format("{} with a bad checksum, {} cut off and {} unreadable",
                                         found.bad_checksums, found.cut_off, found.unreadable);
  if (found.ensembles == 0) throw FileError(file, "it holds no sound PD0 ensemble ({})", damage);
  if (found.bad_checksums + found.cut_off + found.unreadable > 0) {
    progress.warn(fmt::format("{}: skipped ensembles: {}", file.string(), damage));
  }
  if (cells.used + cells.no_bottom_lock + cells.too_shallow == 0) {
    throw FileError(file, "the current is unknown: no cell is good ({} poor, {} in side lobes)",
                    cells.poor, cells.side_lobe);
  }
  if (cells.used + cells.no_bottom_lock == 0) {
    throw FileError(file,
                    "the current is unknown: the instrument was never {} m deep; for one on a "
                    "hull, or with no depth sensor, give --min-depth 0",
                    options.screening.min_depth_m);
  }
  if (!std::ranges::is_sorted(log.readings, {}, &DvlReading::time)) {
    std::ranges::stable_sort(log.readings, {}, &DvlReading::time);
  }
  if (!options.nav.empty()) read_fixes(options.nav, log, progress);
  dead_reckon(log);
  return {std::move(log), DvlLogCounts{{"ensembles", found.ensembles},
                                       {"bad_checksums", found.bad_checksums},
                                       {"cut_off", found.cut_off},
                                       {"unreadable", found.unreadable},
                                       {"skipped_bytes", found.skipped_bytes},
                                       {"cells_used", cells.used},
                                       {"cells_poor", cells.poor},
                                       {"cells_in_side_lobes", cells.side_lobe},
                                       {"cells_too_shallow", cells.too_shallow},
                                       {"cells_without_bottom_lock", cells.no_bottom_lock}}};
}

std::pair<DvlLog, DvlLogCounts> read_vehicle_dvl(const Path& file, Progress& progress) {
  const VehicleLog found = read_vehicle_log(file);
  for (const std::string& warning : found.warnings) progress.warn(warning);
  if (found.pings.empty()) throw FileError(file, "the current is unknown: it has no WaterVelocity");
  const LocalFrame frame(found.poses.front().position);
  DvlLog log{frame.origin()};
  auto pose = found.poses.begin();
  for (const DvlPing& ping : found.pings) {
    while (pose->time < ping.time && pose + 1 != found.poses.end()) ++pose;
    log.readings.push_back({ping.time, frame.to_local(pose->position), pose->depth_m,
                            ping.over_ground, ping.through_water});
  }
  for (const auto& [time, position] : found.fixes)
    log.fixes.push_back({time, frame.to_local(position)});
  return {log, {{"messages", found.packets}, {"pings", found.pings.size()}}};
}

}  // namespace

void DvlLogOptions::declare(Settings& settings) {
  settings.add("nav", nav, "PD0: a table of positions; those at the surface count as fixes");
  settings.add("min-correlation", screening.min_correlation, "PD0: that each beam must have")
      .range(0, 255);
  settings.add("min-percent-good", screening.min_percent_good, "PD0: of a cell's pings")
      .range(0, 100);
  settings.add("max-error-velocity", screening.max_error_m_s, "PD0: how far beams may disagree")
      .unit("m/s")
      .range(0, 10);
  settings.add("min-depth", screening.min_depth_m, "PD0: leave out what was measured from above")
      .unit("m")
      .range(0, 11000);
  settings.add("three-beam", screening.three_beam, "PD0: also use cells that one beam missed");
  settings.add("stationary", screening.stationary, "PD0: the instrument was moored");
}

DvlLogReport read_dvl_log(const Path& file, const DvlLogOptions& options, Progress& progress) {
  // PD0 comes last: it has no mark of its own, and may start in the middle of an ensemble.
  auto [log, counts] = is_vehicle_log(file) ? read_vehicle_dvl(file, progress)
                                            : read_pd0_log(file, options, progress);
  try {
    return {CurrentHistory(std::move(log)), std::move(counts)};
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
}

}  // namespace fulmar
