#include "fulmar/planning/lawnmower.h"

#include <algorithm>

namespace fulmar {
namespace {

constexpr int kMostProbes = 2000;  // Along a lane.
constexpr double kMostLanes = 1000;

LocalPoint along_longest_side(const LocalPolygon& polygon) {
  LocalPoint longest;
  LocalPoint from = polygon.back();
  for (const LocalPoint to : polygon) {
    if (length(to - from) > 1.001 * length(longest)) longest = to - from;
    from = to;
  }
  return longest * (1 / length(longest));
}

// Where a pass puts its lane within a strip: at 1/2, 0, 3/4, 1/4, 5/8, ...
double place_in_strip(int pass) {
  double place = 0.5;
  for (double bit = 0.5; pass > 0; pass /= 2, bit /= 2) place += bit * (pass % 2);
  return std::fmod(place, 1.0);
}

// The ends of the safe stretches of a line, each drawn in by up to `inset_m`.
std::vector<LocalPoint> safe_stretches(const Area& area, LocalPoint from, LocalPoint to,
                                       double inset_m) {
  const int probes =
      std::min(kMostProbes, static_cast<int>(8 * length(to - from) / area.margin_m()) + 1);
  const auto probe = [&](int index) { return from + (to - from) * (1.0 * index / probes); };
  const int inset = static_cast<int>(std::max(0.0, inset_m) * probes / length(to - from));
  std::vector<LocalPoint> ends;
  for (int first = 0, index = 0; index <= probes + 1; ++index) {
    if (index <= probes && area.is_safe(probe(index))) continue;
    if (const int last = index - 1; last > first) {
      ends.push_back(probe(first + std::min(inset, (last - first) / 6)));
      ends.push_back(probe(last - std::min(inset, (last - first) / 6)));
    }
    first = index + 1;
  }
  return ends;
}

}  // namespace

double surface_m2(const LocalPolygon& polygon) {
  double twice = 0;
  LocalPoint from = polygon.back();
  for (const LocalPoint to : polygon) {
    twice += cross(from, to);
    from = to;
  }
  return std::abs(twice) / 2;
}

std::vector<LocalPoint> lawnmower(const Area& area, double spacing_m, LocalPoint start, int pass) {
  // Each axis points away from the start.
  struct Axis {
    LocalPoint direction;
    double low, high;
  };
  const auto axis_along = [&](LocalPoint direction) {
    const auto project = [&](LocalPoint point) { return dot(point, direction); };
    const auto [low, high] = std::ranges::minmax(area.outline(), {}, project);
    return project(start) < (project(low) + project(high)) / 2
               ? Axis{direction, project(low), project(high)}
               : Axis{direction * -1, -project(high), -project(low)};
  };
  const Axis along = axis_along(along_longest_side(area.outline()));
  const Axis across = axis_along({along.direction.north_m, -along.direction.east_m});
  const double width_m = across.high - across.low;
  const double edge_m = 1.05 * area.margin_m();
  if (width_m < 2 * edge_m) return {};
  const int lanes = static_cast<int>(std::min(kMostLanes, std::ceil(width_m / spacing_m)));
  const double strip_m = width_m / lanes;

  std::vector<LocalPoint> waypoints;
  for (int lane = 0; lane < lanes; ++lane) {
    const double place_m = (lane + place_in_strip(pass)) * strip_m;
    if (lane > 0 && lane < lanes - 1 && (place_m < edge_m || place_m > width_m - edge_m)) continue;
    const LocalPoint line =
        across.direction * (across.low + std::clamp(place_m, edge_m, width_m - edge_m));
    std::vector<LocalPoint> ends =
        safe_stretches(area, line + along.direction * along.low,
                       line + along.direction * along.high, strip_m / 2 - area.margin_m());
    if (ends.empty()) continue;
    const LocalPoint from = waypoints.empty() ? start : waypoints.back();
    if (length(ends.back() - from) < length(ends.front() - from)) std::ranges::reverse(ends);
    waypoints.insert(waypoints.end(), ends.begin(), ends.end());
  }
  return waypoints;
}

}  // namespace fulmar
