#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fulmar/mapping/map_options.h"
#include "fulmar/planning/area.h"
#include "fulmar/planning/limits.h"
#include "fulmar/planning/planner_options.h"

namespace fulmar {

struct MissionOptions {
  // Not settings: the classes that FrameCounts::counts lists, which are those of the model.
  std::vector<std::string> classes;

  // The wanted classes, each NAME or NAME=WEIGHT. Others weigh nothing. Empty: all weigh the same.
  std::vector<std::string> labels;
  std::string strategy = "adaptive";  // After the survey: adaptive, greedy or lawnmower.
  double survey_hours = 1.5;
  std::optional<double> lane_spacing_m;
  Limits limits;
  MapOptions map;
  PlannerOptions planner;

  void declare(Settings& settings);
};

// The local plane of a mission, and its water. Both throw UsageError for a faulty polygon.
[[nodiscard]] LocalFrame frame_of(const Limits& limits);
[[nodiscard]] Area area_of(const Limits& limits, const LocalFrame& frame);

}  // namespace fulmar
