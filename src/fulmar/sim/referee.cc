#include "fulmar/sim/referee.h"

#include <algorithm>
#include <numbers>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;

bool winds_round(const std::vector<LocalPoint>& polygon, LocalPoint point) {
  double angle_rad = 0;
  LocalPoint from = polygon.back() - point;
  for (const LocalPoint corner : polygon) {
    angle_rad += std::atan2(cross(from, corner - point), dot(from, corner - point));
    from = corner - point;
  }
  return std::abs(angle_rad) > kFullTurn / 2;
}

}  // namespace

Referee::Referee(const Limits& limits, const LocalFrame& frame, LocalPoint launch_point)
    : limits_(limits),
      home_(limits.home.empty() ? launch_point : frame.to_local({limits.home[0], limits.home[1]})) {
  std::vector<std::vector<double>> lists{limits.area};
  for (const std::string& zone : limits.keep_out) {
    lists.emplace_back();
    for (const auto part : split(zone, ',')) lists.back().push_back(parse_number(part).value());
  }
  for (const std::vector<double>& numbers : lists) {
    polygons_.emplace_back();
    for (std::size_t index = 0; index < numbers.size(); index += 2) {
      polygons_.back().push_back(frame.to_local({numbers[index], numbers[index + 1]}));
    }
  }
}

void Referee::judge(const char* limit, bool broken) {
  const bool was_broken = std::erase(being_broken_, limit) > 0;
  if (broken) being_broken_.emplace_back(limit);
  if (broken && !was_broken) ++violations_[limit];
}

void Referee::watch(const VehicleTruth& vehicle, double seabed_m) {
  ++seconds_;
  const auto is_in = [&](const auto& polygon) { return winds_round(polygon, vehicle.position); };
  judge("area", !is_in(polygons_.front()));
  judge("keep_out", std::any_of(polygons_.begin() + 1, polygons_.end(), is_in));
  judge("max_depth", vehicle.depth_m > limits_.max_depth_m);
  judge("min_altitude", seabed_m - vehicle.depth_m < limits_.min_altitude_m);
  judge("max_pitch",
        std::abs(vehicle.attitude.pitch) * 360 / kFullTurn > limits_.max_pitch_deg + 0.01);
  judge("reserve", vehicle.battery_percent < limits_.reserve_percent);
  judge("hours", seconds_ > 3600 * limits_.hours);

  submerged_s_ = vehicle.depth_m > kSurfaceM ? submerged_s_ + 1 : 0;
  judge("max_dive", submerged_s_ > 60 * limits_.max_dive_minutes);
  // It may rise above the least depth only to go all the way up.
  shallowest_m_ = std::min(shallowest_m_, vehicle.depth_m);
  const bool below = vehicle.depth_m >= limits_.min_depth_m;
  judge("min_depth", below && shallowest_m_ > kSurfaceM && shallowest_m_ < limits_.min_depth_m);
  if (below) shallowest_m_ = vehicle.depth_m;

  // Over the distance of a quarter circle.
  const double before_rad = turning_.empty() ? 0 : turning_.back().second;
  turning_.emplace_back(
      vehicle.distance_m,
      before_rad + std::remainder(vehicle.attitude.heading - before_rad, kFullTurn));
  while (vehicle.distance_m - turning_.front().first > kFullTurn / 4 * limits_.turn_radius_m) {
    turning_.pop_front();
  }
  judge("turn_radius", std::abs(turning_.back().second - turning_.front().second) > kFullTurn / 4);
}

void Referee::finish(const VehicleTruth& vehicle) {
  judge("home", vehicle.depth_m > kSurfaceM || length(vehicle.position - home_) >
                                                   2 * limits_.margin_m() + limits_.arrival_m());
}

}  // namespace fulmar
