#pragma once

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
};

}  // namespace fulmar
