#include "fulmar/sim/benchmark_ocean.h"

#include <Eigen/LU>
#include <algorithm>
#include <numbers>

#include "fulmar/mapping/plane.h"
#include "fulmar/ocean/sun.h"

namespace fulmar {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;
constexpr double kTideRadPerS = kFullTurn / (12.4206 * 3600);
constexpr GeoPoint kPlace{63.5, 10.35};
constexpr int kWaves = 6;
constexpr double kPatchStepS = 30;

using Matrix = Eigen::Map<Eigen::Matrix3d>;

Velocity velocity_towards(double bearing_rad, double speed_m_s) {
  const auto [east, north] = towards(bearing_rad, speed_m_s);
  return {east, north};
}

UnixTime draw_start(Random random) {
  UnixTime twilight = utc_time(2024, 3, 20, random.chance(0.5) ? 0 : 12);
  const bool by_day = daylight(kPlace, twilight) > 0.5;
  while ((daylight(kPlace, twilight) > 0.5) == by_day) twilight += 60;
  return twilight - 60 * std::round(random.uniform(60, 300));
}

}  // namespace

double TruePatch::per_l(LocalPoint position, double at_depth_m) const {
  const Eigen::Vector3d apart(position.east_m - centre.east_m, position.north_m - centre.north_m,
                              at_depth_m - depth_m);
  if (squared(apart[0]) > 30 * covariance[0] || squared(apart[1]) > 30 * covariance[4]) return 0;
  return peak_per_l *
         std::exp(-apart.dot(Eigen::Map<const Eigen::Matrix3d>(precision.data()) * apart) / 2);
}

BenchmarkOcean::BenchmarkOcean(std::uint64_t seed, double hours)
    : frame_(kPlace),
      start_time_(draw_start(Random(seed, 1))),
      time_(start_time_),
      patch_time_(start_time_),
      wanted_class_(static_cast<int>(seed % kOceanClasses)) {
  draw_currents(Random(seed, 2));
  draw_patches(Random(seed, 3), hours);
}

void BenchmarkOcean::draw_currents(Random random) {
  const auto draw_velocity = [&](double slowest, double fastest) {
    const double bearing_rad = random.uniform(0, kFullTurn);
    return velocity_towards(bearing_rad, random.uniform(slowest, fastest));
  };
  mean_ = draw_velocity(0.03, 0.15);
  tide_major_ = draw_velocity(0.03, 0.10);
  const double roundness = random.uniform(-0.5, 0.5);
  tide_minor_ = {roundness * tide_major_.north_m_s, -roundness * tide_major_.east_m_s};
  tide_phase_ = random.uniform(0, kFullTurn);
  shear_per_m_ = draw_velocity(0, 0.05 / kDepthM);
  diffusivity_m2_s_ = random.uniform(0.1, 1);
  thermocline_m_ = random.uniform(12, 25);
  // An eddy is half a wave across. The speed is the root mean square of all waves together.
  const double eddy_size_m = random.uniform(1000, 2000);
  const double speed_m_s = random.uniform(0.02, 0.05);
  for (int wave = 0; wave < kWaves; ++wave) {
    const double rad_per_m = kFullTurn / (2 * eddy_size_m * random.uniform(0.8, 1.25));
    const auto [east, north] =
        towards((wave + random.uniform()) * kFullTurn / (2 * kWaves), rad_per_m);
    waves_.push_back({east, north, random.uniform(0, kFullTurn),
                      speed_m_s * std::sqrt(2.0 / kWaves) / rad_per_m});
  }
}

void BenchmarkOcean::draw_patches(Random random, double hours) {
  // A strip along the mean flow, wide enough for the area's corners, tide, shear and eddies.
  const LocalPoint flow = mean_ * (3600 * hours);
  const LocalPoint along = flow * (1 / length(flow));
  const LocalPoint across{along.north_m, -along.east_m};
  const double half_width_m = std::numbers::sqrt2 * kHalfWidthM + 2500 +
                              length(shear_per_m_ * (3600 * hours)) * kDepthM / 2;
  const double strip_km2 = 2 * half_width_m * (2 * half_width_m + length(flow)) / 1e6;
  swim_speed_m_s_ = random.uniform(0.008, 0.02);
  for (int index = 0; index < kOceanClasses; ++index) {
    background_[index] = random.uniform(0.2, 1);
    for (auto left = random.poisson(random.uniform(0.3, 0.8) * strip_km2); left > 0; --left) {
      TruePatch& patch = patches_.emplace_back(index);
      patch.centre = along * random.uniform(-half_width_m - length(flow), half_width_m);
      patch.centre = patch.centre + across * random.uniform(-half_width_m, half_width_m);
      patch.night_depth_m = index == 0 ? random.uniform(4, 14) : random.uniform(4, 36);
      patch.day_depth_m = index == 0 ? random.uniform(24, 36) : patch.night_depth_m;
      patch.depth_m = std::lerp(patch.night_depth_m, patch.day_depth_m, daylight(kPlace, time_));
      patch.peak_per_l = (random.uniform(5, 30) - 1) * background_[index];
      patch.covariance[0] = patch.covariance[4] = squared(random.uniform(100, 300));
      patch.covariance[8] = squared(random.uniform(2, 6));
      Matrix(patch.precision.data()) = Matrix(patch.covariance.data()).inverse();
    }
  }
}

std::vector<double> BenchmarkOcean::area() const { return square({}, kHalfWidthM); }

std::vector<double> BenchmarkOcean::square(LocalPoint centre, double half_width_m) const {
  std::vector<double> numbers;
  for (const LocalPoint corner : {LocalPoint{-1, -1}, {-1, 1}, {1, 1}, {1, -1}}) {
    const auto [latitude, longitude] = frame_.to_geo(centre + corner * half_width_m);
    numbers.insert(numbers.end(), {latitude, longitude});
  }
  return numbers;
}

LocalPoint BenchmarkOcean::launch_point() const { return {200 - kHalfWidthM, 200 - kHalfWidthM}; }

Velocity BenchmarkOcean::uniform_current(double depth_m, UnixTime time) const {
  const double phase = tide_phase_ + kTideRadPerS * (time - start_time_);
  const auto [east, north] = mean_ * 1 + tide_major_ * std::cos(phase) +
                             tide_minor_ * std::sin(phase) + shear_per_m_ * (kDepthM / 2 - depth_m);
  return {east, north};
}

double BenchmarkOcean::wave_phase(const Wave& wave, LocalPoint position, UnixTime time) const {
  return wave.phase +
         dot({wave.east_rad_m, wave.north_rad_m}, position - mean_ * (time - start_time_));
}

Velocity BenchmarkOcean::current(LocalPoint position, double depth_m) const {
  Velocity velocity = uniform_current(depth_m, time_);
  for (const Wave& wave : waves_) {
    const double strength = wave.amplitude_m2_s * std::cos(wave_phase(wave, position, time_));
    velocity.east_m_s -= strength * wave.north_rad_m;
    velocity.north_m_s += strength * wave.east_rad_m;
  }
  return velocity;
}

void BenchmarkOcean::move_patches() {
  const UnixTime middle = patch_time_ + kPatchStepS / 2;
  const double light = daylight(kPlace, middle);
  const LocalPoint at_surface = uniform_current(0, middle) * kPatchStepS;
  for (TruePatch& patch : patches_) {
    Matrix covariance(patch.covariance.data());
    LocalPoint step = at_surface - shear_per_m_ * (patch.depth_m * kPatchStepS);
    const LocalPoint halfway = patch.centre + step * 0.5;
    Eigen::Matrix3d strain = Eigen::Matrix3d::Zero();
    strain.col(2) << -shear_per_m_.east_m_s, -shear_per_m_.north_m_s, 0;
    for (const Wave& wave : waves_) {
      // The mean of a plane wave over a Gaussian cloud is its value at the centre, damped.
      const Eigen::Vector3d number(wave.east_rad_m, wave.north_rad_m, 0);
      const Eigen::Vector3d flow = Eigen::Vector3d(-number[1], number[0], 0) * wave.amplitude_m2_s *
                                   std::exp(-number.dot(covariance * number) / 2);
      const double phase = wave_phase(wave, halfway, middle);
      step = step + LocalPoint{flow[0], flow[1]} * (std::cos(phase) * kPatchStepS);
      strain -= std::sin(phase) * flow * number.transpose();
    }
    strain *= kPatchStepS;
    const Eigen::Matrix3d deformation = Eigen::Matrix3d::Identity() + strain + strain * strain / 2;
    const double spread_before = covariance.determinant();
    covariance = deformation * covariance * deformation.transpose();
    covariance.diagonal().head<2>().array() += 2 * diffusivity_m2_s_ * kPatchStepS;
    Matrix(patch.precision.data()) = covariance.inverse();
    patch.peak_per_l *= std::sqrt(spread_before / covariance.determinant());
    patch.centre = patch.centre + step;
    patch.depth_m = swim({patch.day_depth_m, patch.night_depth_m, swim_speed_m_s_}, patch.depth_m,
                         light, kPatchStepS);
  }
  patch_time_ += kPatchStepS;
}

void BenchmarkOcean::advance_to(UnixTime time) {
  time_ = std::max(time_, time);
  while (patch_time_ + kPatchStepS / 2 <= time_) move_patches();
}

double BenchmarkOcean::per_l(int class_index, LocalPoint position, double depth_m) const {
  double sum = background_[class_index];
  for (const TruePatch& patch :
       std::ranges::equal_range(patches_, class_index, {}, &TruePatch::class_index)) {
    sum += patch.per_l(position, depth_m);
  }
  return sum;
}

// A warm, fresh layer that the eddies heave, with a chlorophyll maximum at its foot. The diatoms
// add to the chlorophyll.
WaterProperties BenchmarkOcean::water(LocalPoint position, double depth_m) const {
  double below_m = depth_m - thermocline_m_;
  for (const Wave& wave : waves_) below_m += std::sin(wave_phase(wave, position, time_));
  const double upper = (1 - std::tanh(below_m / 5)) / 2;
  return {.temperature_c = 6.5 + 3 * upper,
          .salinity_psu = 34.2 - 3 * upper,
          .chlorophyll_mg_m3 = 0.3 + 1.5 * std::exp(-squared(below_m / 6) / 2) +
                               0.15 * per_l(1, position, depth_m) / background_[1]};
}

}  // namespace fulmar
