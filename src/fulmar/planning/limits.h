#pragma once

#include <string>
#include <vector>

#include "fulmar/core/settings.h"

namespace fulmar {

// What no route may break, whatever the strategy or the operator asks for.
struct Limits {
  std::vector<double> area;           // Latitude, longitude, latitude, ... of the corners.
  std::vector<std::string> keep_out;  // Each is such a list, with commas.
  std::vector<double> home;           // Latitude and longitude. Empty: where the mission starts.
  double min_depth_m = 1;             // Except when surfacing.
  double max_depth_m = 40;
  double min_altitude_m = 5;
  double max_pitch_deg = 15;
  double turn_radius_m = 15;
  double speed_m_s = 1.5;  // Through the water.
  double max_dive_minutes = 60;
  double surface_seconds = 30;
  double hours = 6;             // From the start to being home again.
  double endurance_hours = 12;  // Of a full battery. A faster drain is noticed and believed.
  double reserve_percent = 15;

  void declare(Settings& settings);
  // Throws UsageError for limits that contradict each other.
  void check() const;

  // At the steepest pitch.
  [[nodiscard]] double climb_m_s(double at_speed_m_s) const;
  [[nodiscard]] double level_speed_m_s() const;
  // Waypoints keep this far from every boundary, which leaves room for any turn.
  [[nodiscard]] double margin_m() const { return 3 * turn_radius_m + 30; }
  // A waypoint is reached this close. It is more than a circling vehicle could miss by.
  [[nodiscard]] double arrival_m() const { return 1.5 * turn_radius_m + 10; }
};

}  // namespace fulmar
