#include "fulmar/sim/rehearsal.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "fulmar/sim/referee.h"

namespace fulmar {
namespace {

constexpr double kToleranceM = 2;
constexpr double kDepthToleranceM = 0.1;
constexpr int kSampleEveryS = 4;

struct PathPoint {
  Waypoint waypoint;
  LocalPoint position;
};

// Douglas and Peucker's: adds the points after `path`'s first that a straight flight would miss.
void simplify(std::span<const PathPoint> path, std::vector<Waypoint>& route) {
  const PathPoint& first = path.front();
  const PathPoint& last = path.back();
  const LocalPoint way = last.position - first.position;
  const auto miss = [&](const PathPoint& point) {
    const double share =
        std::clamp(dot(point.position - first.position, way) / (dot(way, way) + 1e-9), 0.0, 1.0);
    const double depth_m = std::lerp(first.waypoint.depth_m, last.waypoint.depth_m, share);
    return std::max(length(point.position - first.position - way * share) / kToleranceM,
                    std::abs(point.waypoint.depth_m - depth_m) / kDepthToleranceM);
  };
  const auto worst = std::ranges::max_element(path, {}, miss);
  if (path.size() < 3 || miss(*worst) <= 1 || worst == path.end() - 1) {
    route.push_back(last.waypoint);
    return;
  }
  simplify({path.begin(), worst + 1}, route);
  simplify({worst, path.end()}, route);
}

std::vector<Waypoint> to_route(std::span<const PathPoint> path) {
  std::vector<Waypoint> route{path.front().waypoint};
  for (std::size_t first = 0, index = 1; index < path.size(); ++index) {
    const Waypoint& from = path[first].waypoint;
    const Waypoint& here = path[index].waypoint;
    if (index + 1 < path.size() && here.phase == from.phase && here.speed_m_s == from.speed_m_s)
      continue;
    simplify(path.subspan(first, index - first + 1), route);
    first = index;
  }
  return route;
}

// Against the current a dive is steeper over the ground than through the water. Whoever flies the
// waypoints may meet less current than expected, so the limit has to hold for both.
double pitch_share(const Observer& observer, const Limits& limits, const Navigation& start) {
  double fastest_m_s = 0;
  for (int hour = 0; hour <= std::min(limits.hours + 1, 13.0); ++hour) {
    for (const double depth_m : {limits.min_depth_m, limits.max_depth_m}) {
      const Velocity current = observer.currents().velocity_at(
          observer.frame().to_local(start.position), depth_m, start.time + 3600 * hour);
      fastest_m_s = std::max(fastest_m_s, length(current * 1));
    }
  }
  return std::clamp(0.9 - fastest_m_s / limits.speed_m_s, 0.3, 1.0);
}

}  // namespace

Rehearsal rehearse(MissionOptions options, const Navigation& start, Progress& progress,
                   const std::function<void(Observer&)>& brief) {
  MissionLoop briefed(options);
  Observer& known = briefed.observer();
  brief(known);
  std::vector<int> wanted;
  const std::vector<double> weights = briefed.status().weights;
  for (int index = 0; const double weight : weights) {
    if (weight > 0) known.map().fit_fully(wanted.emplace_back(index));
    ++index;
  }
  const Limits limits = options.limits;
  options.limits.max_pitch_deg *= pitch_share(known, limits, start);
  MissionLoop loop(options);
  loop.observer() = known;
  const LocalFrame& frame = known.frame();
  const double volume_l_s = known.volume_l_per_s();

  VehicleTruth vehicle{.position = frame.to_local(start.position), .depth_m = start.depth_m};
  if (const auto refuge = area_of(limits, frame).nearest_safe(vehicle.position)) {
    vehicle.attitude.heading = bearing(*refuge - vehicle.position);  // Near a side, away from it.
  }
  const SimulatedVehicleOptions hull{.max_pitch_deg = options.limits.max_pitch_deg,
                                     .turn_radius_m = limits.turn_radius_m,
                                     .endurance_hours = HUGE_VAL};
  Referee referee(limits, frame, vehicle.position);
  Rehearsal rehearsal;
  std::vector<PathPoint> path;
  for (int second = 0; second <= 3600 * limits.hours + 1; ++second) {
    const UnixTime time = start.time + second;
    const GeoPoint position = frame.to_geo(vehicle.position);
    loop.add(Navigation{time, position, vehicle.depth_m, vehicle.attitude.heading});
    if (second % kSampleEveryS == 0) {
      // It sees what its own map expects, which is how it knows where it has been.
      FrameCounts counts{time, kSampleEveryS * volume_l_s,
                         std::vector<double>(options.classes.size())};
      const DriftingMap& map = loop.observer().map();
      for (const int index : wanted) {
        const double organisms =
            counts.volume_l * std::exp(map.at(index, vehicle.position, vehicle.depth_m).mean);
        counts.counts[index] = organisms * options.map.recall;
        rehearsal.expected_organisms += organisms;
      }
      loop.add(counts);
    }
    const auto reference = loop.steer(time);
    const MissionStatus status = loop.status();
    if (!status.problem.empty()) throw Error("{}", status.problem);
    path.push_back(
        {{time, position, vehicle.depth_m, reference->speed_m_s, status.phase}, vehicle.position});
    if (reference->finished) break;
    move_vehicle(vehicle,
                 {frame.to_local(reference->position), reference->depth_m, reference->speed_m_s},
                 known.currents().velocity_at(vehicle.position, vehicle.depth_m, time), hull, 1);
    referee.watch(vehicle, HUGE_VAL);
    progress.update("Planning", second, 3600 * limits.hours);
    progress.throw_if_cancelled();
  }
  referee.finish(vehicle);
  if (!referee.violations().empty()) {
    throw Error("no route was found that keeps these limits: {}",
                fmt::join(std::views::keys(referee.violations()), ", "));
  }
  rehearsal.route = to_route(path);
  rehearsal.distance_m = vehicle.distance_m;
  return rehearsal;
}

}  // namespace fulmar
