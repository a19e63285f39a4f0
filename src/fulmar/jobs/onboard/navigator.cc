#include "fulmar/jobs/onboard/navigator.h"

#include <algorithm>
#include <cmath>

namespace fulmar {
namespace {

constexpr double kNavigationIntervalS = 0.35;
constexpr double kSensorIntervalS = 0.95;
constexpr double kTrackS = 600;
constexpr double kFreshS = 3;
constexpr double kLongestHoldS = 1.5;
constexpr double kLongestGapS = 5;
constexpr double kSurfaceM = 0.5;

}  // namespace

bool Navigator::is_due(std::string_view name, UnixTime time, double interval_s) {
  UnixTime& last = last_taken_[name];
  if (time < last + interval_s) return false;
  last = time;
  return true;
}

void Navigator::record(std::string_view name, UnixTime time, double value) {
  readings_.push_back({.time = time, .name = name, .value = value});
}

void Navigator::take_pose(VehiclePose pose, double uptime_s) {
  const auto [time, step_s] = clock_.advance(pose.time, uptime_s);
  logbook_.set_time(time);
  if (step_s != 0) {
    logbook_.warn("clock", fmt::format("the autopilot's clock stepped by {:+.1f} s; the mission's "
                                       "times go on without the step, {:+.1f} s from it",
                                       step_s, clock_.offset_s()));
  }
  if (!track_.empty() && time <= track_.back().time) return;
  pose.time = time;
  track_.push_back(pose);
  while (track_.front().time < time - kTrackS) track_.pop_front();
  progressed_at_s_ = uptime_s;
  if (!is_due("navigation", time, kNavigationIntervalS)) return;
  loop_.add(Navigation{time, pose.position, pose.depth_m, pose.attitude.heading, pose.altitude_m,
                       time - last_satellite_fix_ < kLongestHoldS});
  record("depth_m", time, pose.depth_m);
  if (!is_due("position", time, kSensorIntervalS)) return;
  record("latitude", time, pose.position.latitude);
  record("longitude", time, pose.position.longitude);
}

void Navigator::receive(const imc::Packet& packet, double uptime_s) {
  const Measurement measurement = telemetry_.read(packet);
  if (const auto* pose = std::get_if<VehiclePose>(&measurement)) take_pose(*pose, uptime_s);
  if (!clock_.is_set()) return;
  const UnixTime time = clock_.place(packet.time);
  if (const auto* ping = std::get_if<DvlPing>(&measurement)) {
    loop_.add(DvlVelocities{clock_.place(ping->time), ping->over_ground, ping->through_water});
    if (const auto& [ping_time, ground, water] = *ping;
        ground && water && is_due("current", time, kSensorIntervalS)) {
      record("current_east_m_s", time, ground->east_m_s - water->east_m_s);
      record("current_north_m_s", time, ground->north_m_s - water->north_m_s);
    }
  } else if (std::holds_alternative<SatelliteFix>(measurement)) {
    last_satellite_fix_ = time;
  } else if (const auto* sensor = std::get_if<SensorValue>(&measurement)) {
    if (telemetry_.source_of(sensor->name) != sensor->entity ||
        !is_due(sensor->name, time, kSensorIntervalS)) {
      return;
    }
    record(sensor->name, time, sensor->value);
    if (packet.as<imc::FuelLevel>()) loop_.add(Battery{time, *(battery_percent_ = sensor->value)});
  }
}

UnixTime Navigator::time_at(double uptime_s) const {
  return clock_.is_set() ? clock_.at(uptime_s) : now() + clock_.offset_s();
}

bool Navigator::is_fresh(double uptime_s) const {
  return !track_.empty() && uptime_s - progressed_at_s_ < kFreshS;
}

bool Navigator::is_at_surface() const {
  return !track_.empty() && track_.back().depth_m < kSurfaceM;
}

Whereabouts Navigator::whereabouts(UnixTime time) const {
  if (track_.empty()) return {time};
  const auto next = std::ranges::lower_bound(track_, time, {}, &VehiclePose::time);
  const VehiclePose& after = next == track_.end() ? track_.back() : *next;
  const VehiclePose& before = next == track_.begin() ? after : *std::prev(next);
  const double gap_s = after.time - before.time;
  if (gap_s > 0 && gap_s <= kLongestGapS) {
    const double share = (time - before.time) / gap_s;
    const GeoPoint& from = before.position;
    return {
        time, std::lerp(before.depth_m, after.depth_m, share),
        std::lerp(from.latitude, after.position.latitude, share),
        from.longitude + share * std::remainder(after.position.longitude - from.longitude, 360)};
  }
  const VehiclePose& nearest = time - before.time < after.time - time ? before : after;
  if (std::abs(time - nearest.time) > kLongestHoldS) return {time};
  return {time, nearest.depth_m, nearest.position.latitude, nearest.position.longitude};
}

}  // namespace fulmar
