#include "fulmar/ocean/dvl.h"

#include <cmath>

namespace fulmar {

std::optional<Velocity> measured_current(const DvlReading& reading) {
  if (!reading.over_ground || !reading.through_water) return std::nullopt;
  const Velocity current{reading.over_ground->east_m_s - reading.through_water->east_m_s,
                         reading.over_ground->north_m_s - reading.through_water->north_m_s};
  if (!std::isfinite(current.east_m_s + current.north_m_s)) return std::nullopt;
  return current;
}

Velocity to_earth_axes(double forward_m_s, double starboard_m_s, double down_m_s,
                       const Attitude& attitude) {
  const auto [roll, pitch, heading] = attitude;
  const double across = starboard_m_s * std::cos(roll) - down_m_s * std::sin(roll);
  const double keelward = starboard_m_s * std::sin(roll) + down_m_s * std::cos(roll);
  const double ahead = forward_m_s * std::cos(pitch) + keelward * std::sin(pitch);
  return {ahead * std::sin(heading) + across * std::cos(heading),
          ahead * std::cos(heading) - across * std::sin(heading)};
}

}  // namespace fulmar
