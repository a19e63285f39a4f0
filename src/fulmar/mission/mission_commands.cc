// The operator's commands. Each is checked in full before anything changes.

#include <algorithm>

#include "fulmar/core/error.h"
#include "fulmar/mission/mission.h"

namespace fulmar {

void Mission::obey(const SetWeights& command) {
  std::vector<double> weights = command.weights;
  if (weights.size() != options_.classes.size()) {
    throw UsageError("there are {} weights for {} classes", weights.size(),
                     options_.classes.size());
  }
  const double largest = std::ranges::max(weights);
  if (largest <= 0 ||
      !std::ranges::all_of(weights, [](double each) { return each >= 0 && std::isfinite(each); })) {
    throw UsageError("class weights may not be negative, nor all zero");
  }
  for (double& weight : weights) weight /= largest;
  if (weights != course_.weights) course_.best_spot = {};
  course_.weights = std::move(weights);
  course_.next_replan = course_.next_full_search = 0;
}

void Mission::obey(const SetExplore& command) {
  if (!(command.explore >= 0 && command.explore <= 1)) {
    throw UsageError("explore must be from 0 to 1, not {}", command.explore);
  }
  course_.explore = command.explore;
  course_.next_replan = 0;
}

void Mission::obey(const SetArea& command) {
  const LocalPolygon polygon = command.corners.empty()
                                   ? LocalPolygon()
                                   : to_polygon(command.corners, observer_.frame(), "the new area");
  Area narrowed = polygon.empty() ? area_ : area_.narrowed(polygon);
  if (lanes_over(narrowed, {}, 0).empty()) {
    throw UsageError("the new area has no room to work in, within the mission's own");
  }
  work_area_ = std::move(narrowed);
  course_.work_polygon = polygon;
  course_.lanes.clear();
  course_.lawnmower_passes = 0;
  course_.best_spot = {};
  course_.passing = false;
  course_.next_replan = 0;
}

void Mission::obey(const GoTo& command) {
  const Limits& limits = options_.limits;
  if (course_.phase == MissionPhase::kFinished) throw Error("the mission is over");
  if (!course_.return_reason.empty()) throw Error("it has to go home: {}", course_.return_reason);
  if (command.depth_m && !(*command.depth_m >= 0 && *command.depth_m <= limits.max_depth_m)) {
    throw Error("{} m is outside the depths allowed, 0 to {} m", *command.depth_m,
                limits.max_depth_m);
  }
  const LocalPoint wanted = observer_.frame().to_local(command.position);
  if (!(area_.clearance_m(wanted) >= 0)) {
    throw Error("it is outside the area or in a keep-out zone");
  }
  const auto target = area_.nearest_safe(wanted);
  const auto pose = observer_.latest_pose();
  if (!target || (pose && area_.route(pose->position, *target).empty())) {
    throw Error("there is no safe way to that place");
  }
  if (pose && course_.phase != MissionPhase::kWaiting) {
    const double there_s = seconds_to_home(*pose, *target, area_, limits, observer_.currents());
    const double back_s = seconds_to_home({pose->time + std::min(there_s, 1e6), *target},
                                          course_.home, area_, limits, observer_.currents());
    if (there_s + back_s > course_.seconds_left) {
      throw Error("it could not get home from there: that takes {:.0f} min, and {:.0f} are left",
                  (there_s + back_s) / 60, course_.seconds_left / 60);
    }
  }
  course_.errand = yo_yo_to(*target);
  if (command.depth_m) course_.errand->top_m = course_.errand->bottom_m = *command.depth_m;
  course_.recalled = false;
  course_.next_replan = 0;
}

void Mission::obey(const ReturnHome& /*command*/) {
  course_.recalled = true;
  course_.errand.reset();
  course_.next_replan = 0;
}

}  // namespace fulmar
