#pragma once

#include <string>
#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/core/sensor_series.h"
#include "fulmar/vehicle/telemetry.h"

namespace fulmar {

// What an LSTS vehicle logged. Every list is in order of time.
struct VehicleLog {
  std::vector<VehiclePose> poses;
  std::vector<DvlPing> pings;
  std::vector<SatelliteFix> fixes;
  std::vector<SensorSeries> sensors;
  std::uint64_t packets = 0;
  std::vector<std::string> warnings;  // What was left out, and why.
};

// An LSF log (Data.lsf.gz or Data.lsf), a table of a Neptus CSV export, or a folder that holds
// either. DUNE starts a new log with every plan, so a folder's logs are read as one.
[[nodiscard]] bool is_vehicle_log(const Path& path);

// Keeps what a damaged log still holds. Of several vehicles it takes the one with the most
// navigation. Throws FileError if there is none.
[[nodiscard]] VehicleLog read_vehicle_log(const Path& path);

// The sensors, and the poses as depth_m, latitude, longitude and altitude_m.
[[nodiscard]] std::vector<SensorSeries> to_series(VehicleLog log);

}  // namespace fulmar
