#include "fulmar/formats/vehicle_log.h"

#include <algorithm>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/neptus_csv.h"

namespace fulmar {
namespace {

// Packets are logged as they arrive, a fraction of a second out of order.
constexpr double kSmallestClockStepS = 10;

bool is_lsf(const Path& file) {
  const std::string name = to_lower(file.filename().string());
  return name.ends_with(".lsf") || name.ends_with(".lsf.gz");
}

// The LSF logs in a folder or, without any, its Neptus exports.
std::vector<Path> logs_in(const Path& folder) {
  std::vector<Path> logs;
  std::vector<Path> exports;
  for (const Path& file : list_files(folder)) {
    // Neptus unpacks a log beside its archive.
    if (is_lsf(file) && !std::filesystem::exists(file.string() + ".gz")) logs.push_back(file);
    if (file.filename() == "EstimatedState.csv") exports.push_back(file);
  }
  return logs.empty() ? exports : logs;
}

// What one system sent, in the order logged.
struct SystemLog {
  void operator()(std::monostate /*nothing*/) {}
  void operator()(const DvlPing& ping) { log.pings.push_back(ping); }
  void operator()(const SatelliteFix& fix) { log.fixes.push_back(fix); }
  void operator()(const SensorValue& value) { values[value.name].push_back(value); }
  void operator()(const VehiclePose& pose) {
    if (!log.poses.empty() && pose.time < log.poses.back().time - kSmallestClockStepS) {
      lived_twice.emplace(pose.time, log.poses.back().time);
    }
    log.poses.push_back(pose);
  }

  // Sorts by time. Where the clock stepped back a time means two moments, so both are dropped.
  template <class Record>
  void put_in_order(std::vector<Record>& records) const {
    std::ranges::stable_sort(records, {}, &Record::time);
    auto period = lived_twice.begin();
    std::erase_if(records, [&](const Record& record) {
      while (period != lived_twice.end() && period->second < record.time) ++period;
      return period != lived_twice.end() && period->first <= record.time;
    });
  }

  VehicleLog finish() {
    put_in_order(log.poses);
    put_in_order(log.pings);
    put_in_order(log.fixes);
    if (!lived_twice.empty()) {
      log.warnings.push_back(fmt::format(
          "the vehicle's clock stepped back to {}; readings from the time that it went through "
          "twice are left out",
          format_time(lived_twice.begin()->first)));
    }
    for (auto& [name, readings] : values) {
      const auto entity = telemetry.source_of(name);
      if (!entity) {
        log.warnings.push_back(
            fmt::format("{} is left out: several sensors give it, and none is the CTD", name));
        continue;
      }
      put_in_order(readings);
      SensorSeries& series = log.sensors.emplace_back(std::string(name));
      for (const SensorValue& reading : readings) {
        if (reading.entity != entity) continue;
        series.times.push_back(reading.time);
        series.values.push_back(reading.value);
      }
    }
    return std::move(log);
  }

  Telemetry telemetry;
  VehicleLog log;
  std::map<std::string_view, std::vector<SensorValue>> values;
  std::multimap<UnixTime, UnixTime> lived_twice;
};

}  // namespace

bool is_vehicle_log(const Path& path) {
  if (std::filesystem::is_directory(path)) return !logs_in(path).empty();
  return is_lsf(path) || is_neptus_table(path);
}

VehicleLog read_vehicle_log(const Path& path) {
  std::map<imc::U16, SystemLog> systems;
  std::uint64_t packets = 0;
  const auto visit = [&](const imc::Packet& packet) {
    ++packets;
    if (packet.as<imc::Unknown>()) return;
    SystemLog& system = systems[packet.source];
    std::visit(system, system.telemetry.read(packet));
  };
  std::vector<std::string> damage;
  for (const Path& file : std::filesystem::is_directory(path) ? logs_in(path) : std::vector{path}) {
    if (!is_lsf(file)) {
      read_neptus_export(file, visit);
    } else if (const std::string cause = read_lsf(file, visit); !cause.empty()) {
      damage.push_back(fmt::format("{} {}", file.string(), cause));
    }
  }
  const auto vehicle = std::ranges::max_element(
      systems, {}, [](const auto& system) { return system.second.log.poses.size(); });
  if (vehicle == systems.end() || vehicle->second.log.poses.empty()) {
    throw FileError(path, "has no navigation (EstimatedState) among its {} messages", packets);
  }
  VehicleLog log = vehicle->second.finish();
  log.packets = packets;
  log.warnings.insert(log.warnings.begin(), damage.begin(), damage.end());
  return log;
}

std::vector<SensorSeries> to_series(VehicleLog log) {
  const auto add = [&log](const char* name, const auto& value_of) {
    SensorSeries series{name};
    for (const VehiclePose& pose : log.poses) {
      if (const std::optional<double> value = value_of(pose)) {
        series.times.push_back(pose.time);
        series.values.push_back(*value);
      }
    }
    if (!series.times.empty()) log.sensors.push_back(std::move(series));
  };
  add("depth_m", [](const VehiclePose& pose) { return pose.depth_m; });
  add("latitude", [](const VehiclePose& pose) { return pose.position.latitude; });
  add("longitude", [](const VehiclePose& pose) { return pose.position.longitude; });
  add("altitude_m", [](const VehiclePose& pose) { return pose.altitude_m; });
  // An export without these columns reads as level throughout.
  if (std::ranges::any_of(log.poses,
                          [](const VehiclePose& pose) { return pose.attitude.pitch != 0; })) {
    add("pitch_deg", [](const VehiclePose& pose) { return pose.attitude.pitch / kDegree; });
    add("roll_deg", [](const VehiclePose& pose) { return pose.attitude.roll / kDegree; });
  }
  return std::move(log.sensors);
}

}  // namespace fulmar
