#include "fulmar/vehicle/steady_clock.h"

#include <algorithm>
#include <cmath>

namespace fulmar {
namespace {

constexpr double kJitterS = 2;  // Stamps and arrivals differ by less than this without a step.
constexpr double kLongestDelayS = 60;

}  // namespace

PlacedTime MissionClock::advance(UnixTime stamp, double uptime_s) {
  const double jump_s = stamp + offset_s_ - latest_;
  // How long fulmar was down is not known, so after a restart only a step back can be told.
  const double elapsed_s = arrival_s_ ? speed() * (uptime_s - *arrival_s_) : 0;
  const bool stepped =
      jump_s < -kJitterS || (arrival_s_ && jump_s > kJitterS * speed() + 2 * elapsed_s);
  const double step_s = stepped ? jump_s - elapsed_s : 0;
  offset_s_ -= step_s;
  const UnixTime time = stamp + offset_s_;
  latest_ = std::max(latest_, time);
  if (const double lap_s = uptime_s - lap_uptime_s_; !arrival_s_ || lap_s >= 1) {
    if (arrival_s_) {
      // A burst after a stall looks fast for one lap, so the speed is not read from one alone.
      speed_ = std::max(1., std::lerp(speed(), (latest_ - lap_time_) / lap_s, speed_ ? 0.5 : 1));
    }
    lap_time_ = latest_;
    lap_uptime_s_ = uptime_s;
  }
  arrival_s_ = uptime_s;
  return {time, step_s};
}

UnixTime MissionClock::place(UnixTime stamp) const {
  const UnixTime time = stamp + offset_s_;
  return std::abs(time - latest_) < kLongestDelayS ? time : latest_;
}

UnixTime MissionClock::at(double uptime_s) const {
  // Silence counts in real seconds, since a fast simulator may be waiting.
  const double since_s = uptime_s - arrival_s_.value_or(uptime_s);
  return latest_ + since_s * (since_s < 0 ? speed() : 1);
}

PlacedTime CameraClock::place(UnixTime stamp, UnixTime arrival, double speed) {
  UnixTime time = stamp + offset_s_;
  const double delay_s = arrival - time;
  const bool late = delay_s > kJitterS * speed;
  const bool stepped = delay_s < -kJitterS * speed || (previous_ && time < *previous_ - kJitterS) ||
                       (late && arrival - last_punctual_ > kLongestDelayS * speed);
  const double step_s = stepped ? delay_s_ - delay_s : 0;
  offset_s_ -= step_s;
  time -= step_s;
  if (stepped || !late) last_punctual_ = arrival;
  if (!stepped && !late) delay_s_ = std::lerp(delay_s_, delay_s, previous_ ? 0.1 : 1);
  previous_ = time;
  return {time, step_s};
}

}  // namespace fulmar
