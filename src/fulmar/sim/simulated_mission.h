#pragma once

#include <functional>
#include <map>

#include "fulmar/core/progress.h"
#include "fulmar/mission/mission_loop.h"
#include "fulmar/sim/map_score.h"
#include "fulmar/sim/simulated_vehicle.h"

namespace fulmar {

struct SimulatedMissionOptions {
  std::uint64_t seed = 1;
  // The strategy may also be "oracle": adaptive, but told every true patch of the wanted class.
  // Classes, area and wanted class are the ocean's, unless given. The map is told the classifier's
  // recall and confusion, as it would be from a validation.
  MissionOptions mission{.map = {.recall = 0.85, .confusion = 0.1}};
  SimulatedVehicleOptions vehicle;
};

// One second of a mission: what the loop was given, and the truth beside it.
struct MissionSecond {
  const BenchmarkOcean& ocean;
  SimulatedVehicle& vehicle;
  MissionLoop& loop;
  Navigation navigation;
  DvlVelocities dvl;
  CameraSample camera;
};

struct SimulatedMissionHooks {
  // In place of the vehicle's Poisson camera.
  std::function<CameraSample(const BenchmarkOcean&, const SimulatedVehicle&)> camera;
  // After the loop has had the readings, and before it steers.
  std::function<void(const MissionSecond&)> each_second;
};

struct TrackPoint {
  UnixTime time = 0;
  GeoPoint position;
  double depth_m = 0;
  std::int64_t target_organisms = 0;  // So far.
};

struct SimulatedMissionReport {
  int wanted_class = 0;
  std::int64_t target_organisms = 0;  // True ones of the wanted class, imaged after the survey.
  int patches_sampled = 0;            // Those of that class from which 50 or more were imaged.
  double distance_m = 0;
  double seconds = 0;
  std::map<std::string, int> violations;
  MapScore map;                   // Checked on each hour after the survey, and at the end.
  std::vector<TrackPoint> track;  // Each minute.

  [[nodiscard]] int limit_violations() const;
};

// The seed's ocean. It is brought to an area whose middle lies outside it.
[[nodiscard]] BenchmarkOcean ocean_for(const Limits& limits, std::uint64_t seed, double hours);

// The ocean's own if the area holds it, and otherwise where the survey's first lane begins.
[[nodiscard]] LocalPoint launch_point(const Limits& limits, const BenchmarkOcean& ocean);

// Of the ocean's classes the one that weighs most; with no labels, the one that the seed picks.
[[nodiscard]] int scored_class(const MissionOptions& mission, const BenchmarkOcean& ocean);

// Drives the mission loop through the benchmark ocean in steps of one second, until it is home.
// Throws Error if the mission cannot start or cannot get home.
[[nodiscard]] SimulatedMissionReport simulate_mission(SimulatedMissionOptions options,
                                                      Progress& progress,
                                                      const SimulatedMissionHooks& hooks = {});

}  // namespace fulmar
