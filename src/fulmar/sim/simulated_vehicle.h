#pragma once

#include <array>
#include <cstdint>

#include "fulmar/core/random.h"
#include "fulmar/mission/messages.h"
#include "fulmar/planning/pilot.h"
#include "fulmar/sim/benchmark_ocean.h"

namespace fulmar {

struct SimulatedVehicleOptions {
  double max_pitch_deg = 15;
  double turn_radius_m = 15;
  double endurance_hours = 12;  // At 1.5 m/s.
  double frames_per_s = 5;
  double frame_volume_l = 0.0756;
  double recall = 0.85;    // The classifier's: the chance that an organism gets its own class,
  double confusion = 0.1;  // and that it gets one of the others.
  double avoidance = 0;    // The share of class 0 that escapes at 1.5 m/s. Fewer do when slower.
  bool bottom_lock = true;
  std::optional<LocalPoint> launch_point;  // By default the ocean's.
};

struct VehicleTruth {
  LocalPoint position;
  double depth_m = 0;
  Attitude attitude;
  double speed_m_s = 0;  // Through the water, along the hull.
  double down_m_s = 0;
  Velocity through_water;
  Velocity over_ground;
  double battery_percent = 100;
  double distance_m = 0;  // Through the water, since the start.
};

// The hull and its autopilot: one step towards a reference, with the turning radius and pitch of
// `options`. It crabs into the current. At no speed it floats up.
void move_vehicle(VehicleTruth& vehicle, const Steering& steering, Velocity current,
                  const SimulatedVehicleOptions& options, double seconds);

struct CameraSample {
  std::array<std::int64_t, kOceanClasses> organisms = {};  // Those truly imaged.
  FrameCounts counts;                                      // What the classifier made of them.
};

// A torpedo-shaped vehicle with an autopilot, afloat at the ocean's launch point. It turns and
// pitches as fast as it can towards a reference, crabs into the current, and circles on arrival.
// Each sensor draws from a random stream of its own.
class SimulatedVehicle {
 public:
  // The ocean must outlive it.
  SimulatedVehicle(BenchmarkOcean& ocean, std::uint64_t seed,
                   const SimulatedVehicleOptions& options = {});

  // Advances vehicle and ocean by a second or less. With no reference it stops and floats up.
  void step(const std::optional<SteeringReference>& reference, double seconds);

  [[nodiscard]] const VehicleTruth& truth() const { return truth_; }
  [[nodiscard]] Navigation navigation() const;
  [[nodiscard]] Battery battery() const;
  // With 0.03 m/s of noise, 0.005 m/s of bias, 15% dropouts and 2% outliers.
  [[nodiscard]] DvlVelocities dvl();
  [[nodiscard]] WaterProperties ctd();
  // The frames of `seconds` together. One frame is 1 / frames_per_s.
  [[nodiscard]] CameraSample camera(double seconds);
  // The share of a class that fails to escape the camera at the present speed.
  [[nodiscard]] double caught_share(int class_index) const;

 private:
  BenchmarkOcean& ocean_;
  SimulatedVehicleOptions options_;
  VehicleTruth truth_;
  Random dvl_random_, ctd_random_, camera_random_;
  Velocity dvl_bias_;
};

}  // namespace fulmar
