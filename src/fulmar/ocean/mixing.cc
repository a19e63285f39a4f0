#include "fulmar/ocean/mixing.h"

#include <cmath>
#include <numbers>

namespace fulmar {
namespace {

constexpr double kLeastDiffusivity = 1e-9;  // That of salt in still water.
constexpr double kAbyssM = 1e5;

int layer_at(const Axis& axis, double value) {
  return static_cast<int>(std::clamp(axis.index_of(value), 0.0, axis.size() - 2.0));
}

}  // namespace

std::array<double, 2> normal_pair(Random& random) {
  while (true) {  // Marsaglia's polar method.
    const double x = random.uniform(-1, 1);
    const double y = random.uniform(-1, 1);
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double scale = std::sqrt(-2 * std::log(square) / square);
    return {x * scale, y * scale};
  }
}

VerticalMixing::VerticalMixing(const std::map<double, double>& profile) {
  std::vector<double> depths{0};
  std::vector<double> values{profile.begin()->second};
  for (const auto& [depth_m, diffusivity] : profile) {
    if (depth_m <= 0) continue;
    depths.push_back(depth_m);
    values.push_back(diffusivity);
  }
  // One more layer, of constant K, which the axes continue downwards.
  depths.push_back(2 * depths.back() + 1);
  values.push_back(values.back());

  std::vector<double> stretched{0};
  double mean_k = 0;
  double mean_gradient_squared = 0;
  for (std::size_t top = 0; top + 1 < depths.size(); ++top) {
    const double thickness_m = depths[top + 1] - depths[top];
    const double upper = std::sqrt(std::max(values[top], kLeastDiffusivity));
    const double lower = std::sqrt(std::max(values[top + 1], kLeastDiffusivity));
    const double length = std::numbers::sqrt2 * thickness_m / (upper + lower);
    layers_.push_back({upper, (lower - upper) / length});
    stretched.push_back(stretched.back() + length);
    if (upper == lower) continue;
    mean_k += thickness_m * (values[top] + values[top + 1]) / 2;
    mean_gradient_squared += std::pow(lower * lower - upper * upper, 2) / thickness_m;
  }
  depths_m_ = Axis(std::move(depths));
  stretched_ = Axis(std::move(stretched));
  // Short enough that K changes by about a seventh over one step, where it changes at all.
  longest_step_s_ =
      mean_gradient_squared > 0 ? std::max(1.0, 0.01 * mean_k / mean_gradient_squared) : INFINITY;
}

double VerticalMixing::stretch(double depth_m) const {
  const int layer = layer_at(depths_m_, depth_m);
  const auto [root, slope] = layers_[layer];
  const double below_m = depth_m - depths_m_[layer];
  const double root_here =
      std::sqrt(std::max(0.0, root * root + std::numbers::sqrt2 * slope * below_m));
  return stretched_[layer] + std::numbers::sqrt2 * below_m / (root + root_here);
}

VerticalMixing::Layer VerticalMixing::at(double y) const {
  const int layer = layer_at(stretched_, y);
  const auto [root, slope] = layers_[layer];
  return {root + slope * (y - stretched_[layer]), slope};
}

double VerticalMixing::walk(double depth_m, double seabed_m, double seconds, Random& random) const {
  const int steps = std::max(1, static_cast<int>(std::ceil(seconds / longest_step_s_)));
  const double step_s = seconds / steps;
  const double spread = std::sqrt(step_s);
  const double bottom = stretch(std::min(seabed_m, kAbyssM));
  const auto drift_of = [&](Layer here) {
    return std::clamp(step_s * here.slope / (2 * here.root), -spread, spread);
  };
  double y = stretch(depth_m);
  Layer here = at(y);
  std::array<double, 2> normals{};
  for (int step = 0; step < steps; ++step) {
    if (step % 2 == 0) normals = normal_pair(random);
    const double normal = normals[step % 2];
    const double jump = drift_of(here) + spread * normal;
    // Beyond the surface and the seabed lies a mirror image, where the drift is reversed.
    double folded = y + jump;
    if (std::abs(folded) > bottom) folded = std::remainder(folded, 2 * bottom);
    const Layer there = at(std::abs(folded));
    const double normal_back = (jump + (folded < 0 ? -1 : 1) * drift_of(there)) / spread;
    const double odds =
        there.root / here.root * std::exp((normal * normal - normal_back * normal_back) / 2);
    if (odds >= 1 || random.chance(odds)) {
      y = std::abs(folded);
      here = there;
    }
  }
  const int layer = layer_at(stretched_, y);
  const double found_m = depths_m_[layer] + (y - stretched_[layer]) *
                                                (layers_[layer].root + here.root) /
                                                std::numbers::sqrt2;
  return std::clamp(found_m, 0.0, seabed_m);
}

}  // namespace fulmar
