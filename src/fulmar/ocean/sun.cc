#include "fulmar/ocean/sun.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/angles.h"

namespace fulmar {

double sun_elevation_deg(GeoPoint place, UnixTime time) {
  constexpr double obliquity = 23.439 * kDegree;
  const double days = time / 86400 - 10957.5;  // Since noon on 2000-01-01.
  const double anomaly = (357.529 + 0.98560028 * days) * kDegree;
  const double ecliptic_longitude =
      (280.459 + 0.98564736 * days + 1.915 * std::sin(anomaly) + 0.020 * std::sin(2 * anomaly)) *
      kDegree;
  const double sidereal = (280.4606 + 360.98564737 * days + place.longitude) * kDegree;
  // The dot product of the directions to the sun and the zenith, in equatorial axes.
  const double sun_x = std::cos(ecliptic_longitude);
  const double sun_y = std::sin(ecliptic_longitude) * std::cos(obliquity);
  const double sun_z = std::sin(ecliptic_longitude) * std::sin(obliquity);
  const double latitude = place.latitude * kDegree;
  const double sine =
      std::cos(latitude) * (sun_x * std::cos(sidereal) + sun_y * std::sin(sidereal)) +
      std::sin(latitude) * sun_z;
  return std::asin(std::clamp(sine, -1.0, 1.0)) / kDegree;
}

double daylight(GeoPoint place, UnixTime time) {
  const double share = std::clamp(1 + sun_elevation_deg(place, time) / 6, 0.0, 1.0);
  return share * share * (3 - 2 * share);
}

double swim(const DielMigration& migration, double depth_m, double daylight, double seconds) {
  const double target_m = std::lerp(migration.night_depth_m, migration.day_depth_m, daylight);
  const double reach_m = migration.speed_m_s * seconds;
  return std::clamp(target_m, depth_m - reach_m, depth_m + reach_m);
}

}  // namespace fulmar
