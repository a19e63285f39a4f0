#pragma once

#include <functional>

#include "fulmar/core/progress.h"
#include "fulmar/mission/mission_loop.h"
#include "fulmar/mission/observer.h"

namespace fulmar {

struct Waypoint {
  UnixTime time = 0;
  GeoPoint position;
  double depth_m = 0;
  double speed_m_s = 0;  // Through the water, from here to the next.
  MissionPhase phase = MissionPhase::kWaiting;
};

struct Rehearsal {
  std::vector<Waypoint> route;  // Straight lines between these stay within 2 m of the path.
  double distance_m = 0;
  double expected_organisms = 0;  // Of the wanted classes.
};

// The route that the mission loop would take if the water were as its map and currents expect. So a
// route made ashore obeys the very code that steers aboard. `brief` gives the loop the survey.
// Throws Error, and gives no route, if the mission cannot start or a limit would be broken.
[[nodiscard]] Rehearsal rehearse(MissionOptions options, const Navigation& start,
                                 Progress& progress, const std::function<void(Observer&)>& brief);

}  // namespace fulmar
