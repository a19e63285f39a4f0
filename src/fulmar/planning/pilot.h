#pragma once

#include <optional>
#include <vector>

#include "fulmar/planning/area.h"
#include "fulmar/planning/limits.h"

namespace fulmar {

struct LocalPose {
  UnixTime time = 0;
  LocalPoint position;
  double depth_m = 0;
  double heading_rad = 0;
  std::optional<double> altitude_m;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(time, position, depth_m, heading_rad, altitude_m);
  }
};

// To a safe point, with yo-yos between two depths. If they are the same, it is level.
struct Leg {
  LocalPoint target;
  double top_m = 0;
  double bottom_m = 0;
  double speed_m_s = 0;
  bool ends_at_surface = false;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(target, top_m, bottom_m, speed_m_s, ends_at_surface);
  }
};

struct Steering {
  LocalPoint position;
  double depth_m = 0;
  double speed_m_s = 0;
};

// Shallower than this, the vehicle is at the surface.
inline constexpr double kSurfaceM = 0.5;

// Flies a leg within the limits. Every strategy and command steers through it, so none can break
// them. It routes round the zones from the vehicle's actual position, moves the depth no faster
// than the pitch allows, swings the course no faster than the turning radius allows, keeps off the
// seabed, and surfaces in time.
class Pilot {
 public:
  // Empty if there is no clear way to the leg's target.
  [[nodiscard]] std::optional<Steering> steer(const LocalPose& pose, const Leg& leg,
                                              const Area& area, const Limits& limits);

  template <class Archive>
  void serialize(Archive& archive) {
    archive(time_, route_, course_rad_, depth_m_, sure_speed_m_s_, diving_, surfacing_, arriving_,
            dive_start_, last_submerged_, seabed_m_, seabed_rise_m_s_);
  }

 private:
  [[nodiscard]] bool follow_route(const LocalPose& pose, LocalPoint target, const Area& area,
                                  const Limits& limits);
  void watch_surfacing(const LocalPose& pose, const Limits& limits);
  [[nodiscard]] double deepest_m(const LocalPose& pose, const Limits& limits, double seconds);

  std::optional<UnixTime> time_;
  std::vector<LocalPoint> route_;
  double course_rad_ = 0;
  double depth_m_ = 0;
  double sure_speed_m_s_ = 0;  // While it gathers speed, the same climb would be steeper.
  bool diving_ = true;
  bool surfacing_ = false;
  bool arriving_ = false;
  UnixTime dive_start_ = 0;
  UnixTime last_submerged_ = 0;
  std::optional<double> seabed_m_;  // Smoothed.
  double seabed_rise_m_s_ = 0;
};

}  // namespace fulmar
