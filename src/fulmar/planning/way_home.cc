#include "fulmar/planning/way_home.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace fulmar {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();
constexpr double kPieceM = 1500;  // The current is looked up this often along the way.
constexpr double kDrainWindowS = 600;

}  // namespace

double seconds_to_home(const LocalPose& pose, LocalPoint home, const Area& area,
                       const Limits& limits, const CurrentEstimator& currents) {
  const std::vector<LocalPoint> route = area.route(pose.position, home);
  if (route.empty()) return kNever;
  const double speed_m_s = limits.level_speed_m_s();
  double seconds = 0;
  LocalPoint from = pose.position;
  for (const LocalPoint to : route) {
    const int pieces = static_cast<int>(std::ceil(length(to - from) / kPieceM));
    for (int piece = 0; piece < pieces; ++piece) {
      const auto [current, sd_m_s] = currents.at(from + (to - from) * ((piece + 0.5) / pieces),
                                                 limits.max_depth_m / 2, pose.time + seconds);
      const LocalPoint direction = (to - from) * (1 / length(to - from));
      const double headway_m_s =
          std::sqrt(squared(speed_m_s) - squared(cross(direction, current * 1))) +
          dot(direction, current * 1) - std::min(2 * sd_m_s, speed_m_s / 2);
      if (!(headway_m_s > 0)) return kNever;
      seconds += length(to - from) / pieces / headway_m_s;
    }
    seconds += 5 * limits.turn_radius_m / speed_m_s;
    from = to;
  }
  return std::max(seconds, 1.3 * pose.depth_m / limits.climb_m_s(limits.speed_m_s)) + 45;
}

void EnergyGauge::add(UnixTime time, double percent) {
  if (!latest_) older_ = newer_ = {time, percent};
  latest_ = {time, percent};
  if (time - newer_.first >= kDrainWindowS) older_ = std::exchange(newer_, *latest_);
}

double EnergyGauge::seconds_left(UnixTime time, UnixTime start, const Limits& limits) const {
  const auto [read_at, percent] = latest_.value_or(Level{start, 100});
  double percent_per_s = 100 / (3600 * limits.endurance_hours);
  if (latest_ && read_at - older_.first >= kDrainWindowS) {
    percent_per_s = std::max(percent_per_s, (older_.second - percent) / (read_at - older_.first));
  }
  return (percent - limits.reserve_percent) / percent_per_s - (time - read_at);
}

}  // namespace fulmar
