#include "fulmar/mission/mission_options.h"

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar {

void MissionOptions::declare(Settings& settings) {
  settings.add("label", labels, "A wanted class, as CLASS or CLASS=WEIGHT. May be repeated");
  settings.add("strategy", strategy, "What follows the survey")
      .choices({"adaptive", "greedy", "lawnmower"});
  settings.add("survey-hours", survey_hours, "How long the opening lawnmower survey lasts")
      .unit("h")
      .range(0, 1000);
  settings.add("lane-spacing", lane_spacing_m, "By default the survey covers the area, up to 850 m")
      .unit("m")
      .range(10, 1e5);
  limits.declare(settings);
  planner.declare(settings);
  map.declare(settings);
}

LocalFrame frame_of(const Limits& limits) {
  const std::vector<GeoPoint> corners = to_corners(limits.area, "--area");
  if (corners.empty()) throw UsageError("a mission needs --area, the corners of its work area");
  const LocalFrame first(corners.front());
  const LocalPolygon polygon = to_polygon(corners, first, "--area");
  LocalPoint sum;
  for (const LocalPoint corner : polygon) sum = sum + corner;
  return LocalFrame(first.to_geo(sum * (1.0 / std::ssize(polygon))));
}

Area area_of(const Limits& limits, const LocalFrame& frame) {
  std::vector<LocalPolygon> zones;
  for (const std::string& zone : limits.keep_out) {
    const std::string name = fmt::format("keep-out zone {}", zones.size() + 1);
    std::vector<double> numbers;
    for (const std::string_view part : split(zone, ',')) {
      const auto number = parse_number(part);
      if (!number) throw UsageError("{}: \"{}\" is not a number", name, part);
      numbers.push_back(*number);
    }
    zones.push_back(to_polygon(to_corners(numbers, name), frame, name));
  }
  return {{to_polygon(to_corners(limits.area, "--area"), frame, "--area")},
          std::move(zones),
          limits.margin_m()};
}

}  // namespace fulmar
