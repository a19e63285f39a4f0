#include "fulmar/planning/limits.h"

#include <cmath>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"

namespace fulmar {

void Limits::declare(Settings& settings) {
  settings.add("area", area, "The corners of the work area: LAT,LON,LAT,LON,...");
  settings.add("keep-out", keep_out, "A zone to stay out of: LAT,LON,LAT,LON,... May be repeated");
  settings.add("home", home, "Where the mission ends: LAT,LON. By default where it starts");
  settings.add("min-depth", min_depth_m, "Except when surfacing").unit("m").range(0, 11000);
  settings.add("max-depth", max_depth_m, "The deepest it may go").unit("m").range(1, 11000);
  settings.add("min-altitude", min_altitude_m, "The closest it may come to the seabed")
      .unit("m")
      .range(0, 1000);
  settings.add("max-pitch", max_pitch_deg, "The steepest dive or climb").unit("deg").range(2, 60);
  settings.add("turn-radius", turn_radius_m, "The tightest turn").unit("m").range(1, 500);
  settings.add("speed", speed_m_s, "Through the water").unit("m/s").range(0.2, 10);
  settings.add("max-dive", max_dive_minutes, "The longest time between surfacings")
      .unit("min")
      .range(2, 1e5);
  settings.add("surface-seconds", surface_seconds, "How long it then stays up, for fix and radio")
      .unit("s")
      .range(1, 3600);
  settings.add("hours", hours, "From the start to being home again").unit("h").range(0.02, 1000);
  settings.add("endurance", endurance_hours, "How long a full battery lasts")
      .unit("h")
      .range(0.02, 1e4);
  settings.add("reserve", reserve_percent, "Battery to have left at home").unit("%").range(0, 90);
}

void Limits::check() const {
  if (min_depth_m >= max_depth_m) {
    throw UsageError("--min-depth ({} m) must be less than --max-depth ({} m)", min_depth_m,
                     max_depth_m);
  }
  if (!home.empty() && (home.size() != 2 || std::abs(home[0]) > 90 || std::abs(home[1]) > 360)) {
    throw UsageError("--home must be one latitude and one longitude, such as 63.44,10.35");
  }
}

double Limits::climb_m_s(double at_speed_m_s) const {
  return at_speed_m_s * std::sin(max_pitch_deg * kDegree);
}

double Limits::level_speed_m_s() const { return speed_m_s * std::cos(max_pitch_deg * kDegree); }

}  // namespace fulmar
