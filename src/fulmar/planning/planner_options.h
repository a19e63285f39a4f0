#pragma once

#include <optional>

#include "fulmar/core/settings.h"

namespace fulmar {

struct PlannerOptions {
  double explore = 0.5;  // 0 only revisits known hotspots, 1 only searches.
  std::optional<double> hotspot_speed_m_s;
  int legs_ahead = 4;

  void declare(Settings& settings);
};

}  // namespace fulmar
