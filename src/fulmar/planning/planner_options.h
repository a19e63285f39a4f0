#pragma once

#include <optional>

#include "fulmar/core/settings.h"

namespace fulmar {

struct PlannerOptions {
  double explore = 0.5;  // 0 only revisits known hotspots, 1 only searches.
  std::optional<double> hotspot_speed_m_s;
  double min_organisms = 50;
  int legs_ahead = 5;

  void declare(Settings& settings) {
    settings.add("explore", explore, "0 only revisits known hotspots, 1 only searches for new ones")
        .range(0, 1);
    settings.add("hotspot-speed", hotspot_speed_m_s, "In a hotspot, if animals flee at --speed")
        .unit("m/s")
        .range(0.2, 10);
    settings.add("min-organisms", min_organisms, "Even a weak hotspot is sampled for this many")
        .range(1, 1e6);
    settings.add("legs-ahead", legs_ahead, "How far a replan looks").range(1, 12);
  }
};

}  // namespace fulmar
