#pragma once

#include <optional>
#include <vector>

#include "fulmar/core/geodesy.h"
#include "fulmar/core/time.h"

namespace fulmar {

struct Velocity {
  double east_m_s = 0;
  double north_m_s = 0;
};

// One measurement of a Doppler velocity log, in earth axes. The current is the vehicle's velocity
// over the ground less its velocity through the water. A profiler gives one reading for each cell.
struct DvlReading {
  UnixTime time = 0;
  LocalPoint position;
  double depth_m = 0;                     // Of the water that was measured.
  std::optional<Velocity> over_ground;    // Empty without bottom lock.
  std::optional<Velocity> through_water;  // Empty in a dropout.
};

// A satellite position, never a dead-reckoned one.
struct SurfaceFix {
  UnixTime time = 0;
  LocalPoint position;
};

// A whole record. Readings and fixes are each in order of time.
struct DvlLog {
  std::optional<GeoPoint> origin;  // Of the positions. Empty if the log does not say where it was.
  std::vector<DvlReading> readings;
  std::vector<SurfaceFix> fixes;
};

// Empty unless the reading has both velocities.
[[nodiscard]] std::optional<Velocity> measured_current(const DvlReading& reading);

// Radians. Heading is clockwise from north; bow up and starboard down are positive.
struct Attitude {
  double roll = 0;
  double pitch = 0;
  double heading = 0;
};

[[nodiscard]] Velocity to_earth_axes(double forward_m_s, double starboard_m_s, double down_m_s,
                                     const Attitude& attitude);

}  // namespace fulmar
