#include "fulmar/sim/simulated_mission.h"

#include <algorithm>

#include "fulmar/mapping/hotspots.h"
#include "fulmar/planning/lawnmower.h"
#include "fulmar/sim/referee.h"

namespace fulmar {
namespace {

constexpr int kOrganismsOfSampledPatch = 50;
constexpr int kOvertimeS = 3 * 3600;  // A vehicle that is still out by then has failed.

std::vector<Hotspot> true_hotspots(const BenchmarkOcean& ocean, int wanted,
                                   const LocalFrame& frame) {
  std::vector<Hotspot> hotspots;
  for (const TruePatch& patch : ocean.patches()) {
    if (patch.class_index != wanted ||
        std::max(std::abs(patch.centre.east_m), std::abs(patch.centre.north_m)) >
            1.2 * BenchmarkOcean::kHalfWidthM) {
      continue;
    }
    const auto& precision = patch.precision;
    hotspots.push_back(
        {.channel = wanted,
         .position = frame.to_local(ocean.frame().to_geo(patch.centre)),
         .depth_m = patch.depth_m,
         .radius_m = std::pow(precision[0] * precision[4] - squared(precision[1]), -0.25),
         .thickness_m = 1 / std::sqrt(precision[8]),
         .peak_per_l = ocean.per_l(wanted, patch.centre, patch.depth_m),
         .peak_log_sd = 0.01,
         .typical_per_l = ocean.background_per_l(wanted),
         .last_seen = ocean.time()});
  }
  return hotspots;
}

// Draws for each organism the patch that it came from, or none.
void credit_patches(const BenchmarkOcean& ocean, const VehicleTruth& vehicle, int wanted,
                    std::int64_t organisms, Random& random, std::vector<int>& by_patch) {
  for (; organisms > 0; --organisms) {
    double draw = random.uniform(0, ocean.per_l(wanted, vehicle.position, vehicle.depth_m)) -
                  ocean.background_per_l(wanted);
    for (std::size_t index = 0; index < by_patch.size() && draw > 0; ++index) {
      const TruePatch& patch = ocean.patches()[index];
      if (patch.class_index != wanted) continue;
      draw -= patch.per_l(vehicle.position, vehicle.depth_m);
      if (draw <= 0) ++by_patch[index];
    }
  }
}

std::vector<std::string> ocean_classes() {
  return {kOceanClassNames.begin(), kOceanClassNames.end()};
}

}  // namespace

BenchmarkOcean ocean_for(const Limits& limits, std::uint64_t seed, double hours) {
  BenchmarkOcean ocean(seed, hours);
  if (limits.area.empty()) return ocean;
  const GeoPoint middle = frame_of(limits).origin();
  const auto [east_m, north_m] = ocean.frame().to_local(middle);
  if (std::max(std::abs(east_m), std::abs(north_m)) > BenchmarkOcean::kHalfWidthM)
    ocean.move_to(middle);
  return ocean;
}

LocalPoint launch_point(const Limits& limits, const BenchmarkOcean& ocean) {
  const Area area = area_of(limits, ocean.frame());
  if (area.is_safe(ocean.launch_point())) return ocean.launch_point();
  const std::vector<LocalPoint> lanes = lawnmower(area, 3 * area.margin_m(), ocean.launch_point());
  return lanes.empty() ? ocean.launch_point() : lanes.front();
}

int scored_class(const MissionOptions& mission, const BenchmarkOcean& ocean) {
  if (mission.labels.empty()) return ocean.wanted_class();
  const std::vector<double> weights = numbers_by_class(mission.labels, ocean_classes(), "label");
  return static_cast<int>(std::ranges::max_element(weights) - weights.begin());
}

int SimulatedMissionReport::limit_violations() const {
  int total = 0;
  for (const auto& [limit, count] : violations) total += count;
  return total;
}

SimulatedMissionReport simulate_mission(SimulatedMissionOptions options, Progress& progress,
                                        const SimulatedMissionHooks& hooks) {
  const Limits& limits = options.mission.limits;
  BenchmarkOcean ocean = ocean_for(limits, options.seed, std::max(limits.hours, 6.0));
  MissionOptions& mission = options.mission;
  const int wanted = scored_class(mission, ocean);
  const bool oracle = mission.strategy == "oracle";
  mission.classes = ocean_classes();
  if (oracle) mission.strategy = "adaptive";
  if (limits.area.empty()) mission.limits.area = ocean.area();
  if (mission.labels.empty()) mission.labels = {kOceanClassNames[wanted]};
  MissionLoop loop(mission);
  options.vehicle.launch_point = launch_point(limits, ocean);
  options.vehicle.endurance_hours = limits.endurance_hours;
  SimulatedVehicle vehicle(ocean, options.seed, options.vehicle);
  if (oracle) {
    loop.consult([&] { return true_hotspots(ocean, wanted, loop.observer().frame()); });
  }
  Referee referee(limits, ocean.frame(), vehicle.truth().position);
  MapScorer scorer(wanted, options.seed);
  Random patch_random(options.seed, 22);
  std::vector<int> by_patch(ocean.patches().size());
  SimulatedMissionReport report{.wanted_class = wanted};

  for (int second = 0; second < 3600 * limits.hours + kOvertimeS; ++second) {
    const MissionSecond now{
        ocean,         vehicle,
        loop,          vehicle.navigation(),
        vehicle.dvl(), hooks.camera ? hooks.camera(ocean, vehicle) : vehicle.camera(1)};
    loop.add(now.navigation);
    loop.add(now.dvl);
    loop.add(now.camera.counts);
    loop.add(vehicle.battery());
    if (hooks.each_second) hooks.each_second(now);
    const auto reference = loop.steer(ocean.time());

    const bool surveyed = second >= 3600 * options.mission.survey_hours;
    if (surveyed) report.target_organisms += now.camera.organisms[wanted];
    credit_patches(ocean, vehicle.truth(), wanted, now.camera.organisms[wanted], patch_random,
                   by_patch);
    const bool finished = reference && reference->finished;
    if (second % 10 == 0) {
      if (second == 0 && !loop.status().problem.empty()) throw Error("{}", loop.status().problem);
      scorer.note_position(vehicle.truth().position);
      progress.update("mission", second, 3600 * limits.hours);
      progress.throw_if_cancelled();
    }
    if (second % 60 == 0 || finished) {
      report.track.push_back(
          {ocean.time(), now.navigation.position, now.navigation.depth_m, report.target_organisms});
    }
    if (finished) break;
    if (surveyed && second > 0 && second % 3600 == 0) scorer.check(loop.observer(), ocean);
    vehicle.step(reference, 1);
    referee.watch(vehicle.truth(), BenchmarkOcean::kSeabedM);
  }
  scorer.check(loop.observer(), ocean);
  referee.finish(vehicle.truth());
  report.patches_sampled = static_cast<int>(
      std::ranges::count_if(by_patch, [](int count) { return count >= kOrganismsOfSampledPatch; }));
  report.distance_m = vehicle.truth().distance_m;
  report.seconds = ocean.time() - ocean.start_time();
  report.violations = referee.violations();
  report.map = scorer.score();
  return report;
}

}  // namespace fulmar
