#include "fulmar/sim/simulated_vehicle.h"

#include <algorithm>
#include <numbers>

namespace fulmar {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;
constexpr double kCruiseSpeed = 1.5;  // All speeds are in m/s.
constexpr double kAcceleration = 0.5;
constexpr double kFloatingSpeed = 0.15;
constexpr double kHotelShare = 0.4;  // Of the power at cruise. The rest goes as the speed cubed.
constexpr double kDvlNoise = 0.03;
constexpr double kDvlBias = 0.005;

}  // namespace

void move_vehicle(VehicleTruth& vehicle, const Steering& steering, Velocity current,
                  const SimulatedVehicleOptions& options, double seconds) {
  const double change_m_s = kAcceleration * seconds;
  vehicle.speed_m_s += std::clamp(steering.speed_m_s - vehicle.speed_m_s, -change_m_s, change_m_s);
  const double speed_m_s = vehicle.speed_m_s;
  Attitude& attitude = vehicle.attitude;
  if (speed_m_s > 0.1) {
    const double course_rad = bearing(steering.position - vehicle.position);
    const double crab_rad =
        std::asin(std::clamp(cross(towards(course_rad, 1), current * 1) / speed_m_s, -0.9, 0.9));
    const double most_rad = speed_m_s / options.turn_radius_m * seconds;
    attitude.heading += std::clamp(
        std::remainder(course_rad + crab_rad - attitude.heading, kFullTurn), -most_rad, most_rad);
    attitude.heading = std::remainder(attitude.heading, kFullTurn);
    const double steepest = std::sin(options.max_pitch_deg * kFullTurn / 360);
    attitude.pitch = std::asin(
        std::clamp((vehicle.depth_m - steering.depth_m) / speed_m_s, -steepest, steepest));
    vehicle.down_m_s = -speed_m_s * std::sin(attitude.pitch);
  } else {
    attitude.pitch = 0;
    vehicle.down_m_s = vehicle.depth_m > 0 ? -kFloatingSpeed : 0;
  }
  const LocalPoint swum = towards(attitude.heading, speed_m_s * std::cos(attitude.pitch));
  vehicle.through_water = {swum.east_m, swum.north_m};
  vehicle.over_ground = {swum.east_m + current.east_m_s, swum.north_m + current.north_m_s};
  vehicle.position = vehicle.position + vehicle.over_ground * seconds;
  vehicle.depth_m = std::max(0.0, vehicle.depth_m + vehicle.down_m_s * seconds);
  vehicle.distance_m += speed_m_s * seconds;
  const double power = std::lerp(std::pow(speed_m_s / kCruiseSpeed, 3), 1, kHotelShare);
  vehicle.battery_percent = std::max(
      0.0, vehicle.battery_percent - 100 * power * seconds / (3600 * options.endurance_hours));
}

SimulatedVehicle::SimulatedVehicle(BenchmarkOcean& ocean, std::uint64_t seed,
                                   const SimulatedVehicleOptions& options)
    : ocean_(ocean),
      options_(options),
      truth_{.position = options.launch_point.value_or(ocean.launch_point())},
      dvl_random_(seed, 11),
      ctd_random_(seed, 12),
      camera_random_(seed, 13) {
  const auto [east, north] = towards(dvl_random_.uniform(0, kFullTurn), kDvlBias);
  dvl_bias_ = {east, north};
  truth_.over_ground = ocean.current(truth_.position, 0);
}

void SimulatedVehicle::step(const std::optional<SteeringReference>& reference, double seconds) {
  const Steering steering = reference && !reference->finished
                                ? Steering{ocean_.frame().to_local(reference->position),
                                           reference->depth_m, reference->speed_m_s}
                                : Steering{truth_.position};
  move_vehicle(truth_, steering, ocean_.current(truth_.position, truth_.depth_m), options_,
               seconds);
  ocean_.advance_to(ocean_.time() + seconds);
}

Navigation SimulatedVehicle::navigation() const {
  return {.time = ocean_.time(),
          .position = ocean_.frame().to_geo(truth_.position),
          .depth_m = truth_.depth_m,
          .heading_rad = truth_.attitude.heading,
          .altitude_m = BenchmarkOcean::kSeabedM - truth_.depth_m,
          .satellite_fix = truth_.depth_m < kSurfaceM};
}

Battery SimulatedVehicle::battery() const { return {ocean_.time(), truth_.battery_percent}; }

DvlVelocities SimulatedVehicle::dvl() {
  DvlVelocities reading{.time = ocean_.time()};
  if (dvl_random_.chance(0.15)) return reading;
  const double sd_m_s = dvl_random_.chance(0.02) ? 1 : kDvlNoise;
  reading.through_water = {
      dvl_random_.normal(truth_.through_water.east_m_s + dvl_bias_.east_m_s, sd_m_s),
      dvl_random_.normal(truth_.through_water.north_m_s + dvl_bias_.north_m_s, sd_m_s)};
  if (options_.bottom_lock) reading.over_ground = truth_.over_ground;
  return reading;
}

WaterProperties SimulatedVehicle::ctd() {
  const WaterProperties water = ocean_.water(truth_.position, truth_.depth_m);
  return {ctd_random_.normal(water.temperature_c, 0.01),
          ctd_random_.normal(water.salinity_psu, 0.01),
          water.chlorophyll_mg_m3 * std::exp(ctd_random_.normal(0, 0.05))};
}

// The odds of escape grow as the square of the speed, like the bow wave that warns the animal.
double SimulatedVehicle::caught_share(int class_index) const {
  if (class_index != 0) return 1;
  const double odds = options_.avoidance / (1 - options_.avoidance);
  return 1 / (1 + odds * squared(truth_.speed_m_s / kCruiseSpeed));
}

CameraSample SimulatedVehicle::camera(double seconds) {
  const double volume_l = options_.frames_per_s * options_.frame_volume_l * seconds;
  CameraSample sample{.counts = {ocean_.time(), volume_l, std::vector<double>(kOceanClasses)}};
  for (int index = 0; index < kOceanClasses; ++index) {
    sample.organisms[index] = camera_random_.poisson(
        volume_l * caught_share(index) * ocean_.per_l(index, truth_.position, truth_.depth_m));
    for (auto left = sample.organisms[index]; left > 0; --left) {
      const double draw = camera_random_.uniform();
      if (draw < options_.recall) {
        ++sample.counts.counts[index];
      } else if (draw < options_.recall + options_.confusion) {
        ++sample.counts
              .counts[(index + 1 + camera_random_.below(kOceanClasses - 1)) % kOceanClasses];
      }
    }
  }
  return sample;
}

}  // namespace fulmar
