#include "fulmar/planning/pilot.h"

#include <algorithm>
#include <numbers>

namespace fulmar {
namespace {

constexpr double kLongestStepS = 5;  // After a longer pause it starts from what the vehicle does.
constexpr double kDepthLeadM = 4;    // The reference waits for a vehicle that lags this far.
constexpr double kCourseLeadRad = 1;
constexpr double kCarrotM = 35;      // Beyond the distance at which an autopilot has arrived.
constexpr double kTurnShare = 0.8;   // In a current the heading swings faster than the course.
constexpr double kOvershootM = 0.5;  // Room for the autopilot at the depth limits,
constexpr double kSeabedSlackM = 2;  // and for a rough seabed.
constexpr double kLeastAcceleration = 0.1;  // In m/s2.
constexpr double kSeabedMemoryS = 5;
constexpr double kSeabedLookAheadS = 30;

double turn_between(double from_rad, double to_rad) {
  return std::remainder(to_rad - from_rad, 2 * std::numbers::pi);
}

}  // namespace

bool Pilot::follow_route(const LocalPose& pose, LocalPoint target, const Area& area,
                         const Limits& limits) {
  const LocalPoint here = pose.position;
  while (route_.size() > 1 && length(route_.front() - here) < limits.arrival_m() &&
         area.is_clear(here, route_[1])) {
    route_.erase(route_.begin());
  }
  if (route_.empty() || length(route_.back() - target) > 0 ||
      area.clearance_m(here) < area.margin_m() / 3 || !area.is_clear(here, route_.front())) {
    route_ = area.route(here, target);
  }
  return !route_.empty();
}

void Pilot::watch_surfacing(const LocalPose& pose, const Limits& limits) {
  if (pose.depth_m > kSurfaceM) last_submerged_ = pose.time;
  if (pose.time - last_submerged_ >= limits.surface_seconds) {
    dive_start_ = pose.time;
    surfacing_ = false;
  }
  const double ascent_s = 1.3 * pose.depth_m / limits.climb_m_s(limits.speed_m_s) + 30;
  surfacing_ |= pose.time - dive_start_ + ascent_s >= 60 * limits.max_dive_minutes;
}

double Pilot::deepest_m(const LocalPose& pose, const Limits& limits, double seconds) {
  const double allowed_m = limits.max_depth_m - kOvershootM;
  if (!pose.altitude_m) {
    // Too close to the seabed, an altimeter loses it as well. So what it last saw still holds.
    if (seabed_m_) *seabed_m_ += 0.05 * seconds;
    seabed_rise_m_s_ = 0;
  } else {
    const double measured_m = pose.depth_m + *pose.altitude_m;
    const double rise_m_s = (seabed_m_.value_or(measured_m) - measured_m) / kSeabedMemoryS;
    seabed_rise_m_s_ = std::clamp(rise_m_s, 0.0, limits.climb_m_s(limits.speed_m_s));
    seabed_m_ = seabed_m_.value_or(measured_m) - rise_m_s * seconds;
  }
  if (!seabed_m_) return allowed_m;
  return std::clamp(
      *seabed_m_ - seabed_rise_m_s_ * kSeabedLookAheadS - limits.min_altitude_m - kSeabedSlackM,
      0.0, allowed_m);
}

std::optional<Steering> Pilot::steer(const LocalPose& pose, const Leg& leg, const Area& area,
                                     const Limits& limits) {
  if (!follow_route(pose, leg.target, area, limits)) return std::nullopt;
  if (!time_) dive_start_ = last_submerged_ = pose.time;
  double seconds = std::max(0.0, pose.time - time_.value_or(pose.time));
  if (!time_ || seconds > kLongestStepS) {
    course_rad_ = pose.heading_rad;
    depth_m_ = pose.depth_m;
    seconds = 1;
  }
  time_ = pose.time;
  watch_surfacing(pose, limits);

  const double floor_m = deepest_m(pose, limits, seconds);
  const double ceiling_m = std::min(floor_m, limits.min_depth_m + kOvershootM);
  const double top_m = std::clamp(leg.top_m, ceiling_m, floor_m);
  const double bottom_m = std::clamp(leg.bottom_m, top_m, floor_m);
  if (depth_m_ >= bottom_m) diving_ = false;
  if (depth_m_ <= top_m) diving_ = true;
  const double ascent_m = limits.speed_m_s * pose.depth_m / limits.climb_m_s(limits.speed_m_s);
  arriving_ = leg.ends_at_surface &&
              (arriving_ || length(leg.target - pose.position) < ascent_m + limits.arrival_m());
  const double goal_m = surfacing_ || arriving_ ? 0 : diving_ ? bottom_m : top_m;
  const double speed_m_s = surfacing_ ? limits.speed_m_s : leg.speed_m_s;
  sure_speed_m_s_ = std::min(speed_m_s, sure_speed_m_s_ + kLeastAcceleration * seconds);
  const double climb_m = limits.climb_m_s(sure_speed_m_s_) * seconds;
  depth_m_ = std::clamp(goal_m, depth_m_ - climb_m, depth_m_ + climb_m);
  depth_m_ = std::clamp(depth_m_, pose.depth_m - kDepthLeadM, pose.depth_m + kDepthLeadM);
  depth_m_ = std::clamp(depth_m_, 0.0, limits.max_depth_m);

  const double wanted_rad = turn_between(course_rad_, bearing(route_.front() - pose.position));
  const double most_rad = kTurnShare * speed_m_s / limits.turn_radius_m * seconds;
  course_rad_ += std::clamp(wanted_rad, -most_rad, most_rad);
  course_rad_ = pose.heading_rad + std::clamp(turn_between(pose.heading_rad, course_rad_),
                                              -kCourseLeadRad, kCourseLeadRad);
  LocalPoint position = route_.front();
  if (std::abs(wanted_rad) > most_rad) {
    const LocalPoint carrot = pose.position + towards(course_rad_, kCarrotM);
    if (area.clearance_m(carrot) > 0) position = carrot;
  }
  return Steering{position, depth_m_, speed_m_s};
}

}  // namespace fulmar
