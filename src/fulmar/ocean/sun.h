#pragma once

#include "fulmar/core/geodesy.h"
#include "fulmar/core/time.h"

namespace fulmar {

// The height of the sun's centre over the horizon, without refraction. Good to about 0.02 degrees.
[[nodiscard]] double sun_elevation_deg(GeoPoint place, UnixTime time);

// 0 at night and 1 by day. It rises smoothly through civil twilight, from -6 to 0 degrees.
[[nodiscard]] double daylight(GeoPoint place, UnixTime time);

// Animals that keep to one depth by day and another by night. The sun drives them, not the clock,
// so they stay down under the midnight sun and up in the polar night.
struct DielMigration {
  double day_depth_m = 30;
  double night_depth_m = 5;
  double speed_m_s = 0.01;
};

// The depth after swimming for `seconds` towards the depth that suits `daylight`, never past it.
[[nodiscard]] double swim(const DielMigration& migration, double depth_m, double daylight,
                          double seconds);

}  // namespace fulmar
