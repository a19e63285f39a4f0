#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fulmar/core/geodesy.h"
#include "fulmar/core/time.h"
#include "fulmar/ocean/dvl.h"

// What goes into the mission loop, and what comes out. All times are on one clock that never steps.

namespace fulmar {

struct Navigation {
  UnixTime time = 0;
  GeoPoint position;
  double depth_m = 0;
  double heading_rad = 0;            // Clockwise from north.
  std::optional<double> altitude_m;  // Empty when the seabed is out of range.
  bool satellite_fix = false;        // The position is measured, not dead-reckoned.
};

// The vehicle's own velocity in earth axes (see to_earth_axes), where it last was.
struct DvlVelocities {
  UnixTime time = 0;
  std::optional<Velocity> over_ground;    // Empty without bottom lock.
  std::optional<Velocity> through_water;  // Empty in a dropout.
};

// What one frame showed. It may arrive up to ten minutes late: its time says where it was taken.
struct FrameCounts {
  UnixTime time = 0;
  double volume_l = 0;
  std::vector<double> counts;  // One for each of MissionOptions::classes.
  double weight = 1;           // The frames that it stands for: 3 if two were shed beside it.
  bool at_least = false;       // Overcrowded, so the counts are lower bounds.
};

struct Battery {
  UnixTime time = 0;
  double percent = 0;
};

using Reading = std::variant<Navigation, DvlVelocities, FrameCounts, Battery>;

struct SetWeights {
  std::vector<double> weights;  // One for each class, none negative, not all zero.
};
struct SetExplore {
  double explore = 0.5;  // 0 only revisits, 1 only searches.
};
// Narrows the work to a polygon. The configured area and keep-out zones still hold, so a command
// can never widen the limits. No corners: work in the whole area again.
struct SetArea {
  std::vector<GeoPoint> corners;
};
// Goes there, then carries on with the mission. It also calls off an operator's ReturnHome.
struct GoTo {
  GeoPoint position;
  std::optional<double> depth_m;  // Empty: with yo-yos.
};
struct ReturnHome {};

using OperatorCommand = std::variant<SetWeights, SetExplore, SetArea, GoTo, ReturnHome>;

// Where the autopilot should steer now.
struct SteeringReference {
  GeoPoint position;
  double depth_m = 0;
  double speed_m_s = 0;
  bool finished = false;  // Home and at the surface: end the manoeuvre.
};

enum class MissionPhase : std::uint8_t {
  kWaiting,  // For the first navigation.
  kSurvey,
  kSearch,
  kHotspot,
  kGoTo,
  kReturn,
  kFinished
};

[[nodiscard]] std::string_view name_of(MissionPhase phase);

struct HotspotSummary {
  int class_index = 0;
  GeoPoint position;  // Now.
  double depth_m = 0;
  double radius_m = 0;  // One standard deviation, like the next.
  double thickness_m = 0;
  double peak_per_l = 0;
};

struct MissionStatus {
  MissionPhase phase = MissionPhase::kWaiting;
  Navigation navigation;       // The latest.
  std::vector<double> counts;  // By class, since the start, shed frames made up for.
  double volume_l = 0;
  std::vector<double> weights;
  double explore = 0;
  std::vector<HotspotSummary> hotspots;  // Of the wanted classes at the last replan, best first.
  std::optional<Velocity> current;       // At the vehicle. Empty while it is unknown.
  double seconds_left = 0;               // Of time or energy, whichever ends first.
  double seconds_to_home = 0;
  std::string return_reason;  // Empty until it turns home.
  std::string problem;        // Why it gives no reference, or cannot be home in time.
};

}  // namespace fulmar
