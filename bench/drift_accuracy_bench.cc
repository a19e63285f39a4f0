// The order of each integrator, and the vertical random walk against the diffusion equation.

#include <fmt/format.h>

#include <numeric>

#include "testing/flows.h"

namespace fulmar {
namespace {

using testing::kHarshMixing;

double diffusivity_at(double depth_m) {
  const auto below = kHarshMixing.upper_bound(std::min(depth_m, 39.999));
  const auto above = std::prev(below);
  return std::lerp(above->second, below->second,
                   (depth_m - above->first) / (below->first - above->first));
}

// The share of a release at 10 m that has passed 16 m, by finite volumes of 10 cm.
double solved_leak(double seconds) {
  constexpr double cell_m = 0.1;
  constexpr double step_s = 0.1;
  std::vector<double> mass(400);
  std::vector<double> conductance(400);
  for (int face = 1; face < 400; ++face) {
    conductance[face] = diffusivity_at(face * cell_m) * step_s / (cell_m * cell_m);
  }
  mass[99] = mass[100] = 0.5;
  std::vector<double> flux(401);
  for (int step = 0; step < seconds / step_s; ++step) {
    for (int face = 1; face < 400; ++face)
      flux[face] = conductance[face] * (mass[face - 1] - mass[face]);
    for (int cell = 0; cell < 400; ++cell) mass[cell] += flux[cell] - flux[cell + 1];
  }
  return std::accumulate(mass.begin() + 160, mass.end(), 0.0);
}

void run() {
  fmt::print(
      "order on a vortex: euler {:.2f} (1), rk2 {:.2f} (2), rk3 {:.2f} (3), rk4 {:.2f} (4), "
      "rk32 {:.2f} (3), rk54 {:.2f} (5)\n",
      testing::observed_order<kEuler>(), testing::observed_order<kHeun>(),
      testing::observed_order<kKutta>(), testing::observed_order<kClassic>(),
      testing::observed_order<kBogackiShampine>(), testing::observed_order<kDormandPrince>());

  constexpr int seconds = 2 * 3600;
  constexpr int particles = 200'000;
  const VerticalMixing mixing(kHarshMixing);
  const double ours = testing::worst_unmixing(particles, [&](double depth_m, Random& random) {
    return mixing.walk(depth_m, 40, seconds, random);
  });
  const double plain = testing::worst_unmixing(particles / 10, [](double depth_m, Random& random) {
    for (int time = 0; time < seconds; time += 12) {
      const double moved_m = random.normal(depth_m, std::sqrt(2 * diffusivity_at(depth_m) * 12));
      depth_m = std::abs(std::remainder(moved_m, 80));
    }
    return depth_m;
  });
  fmt::print("well-mixed test, worst of ten layers: {:.1f}% (target 2%; a plain walk {:.0f}%)\n",
             100 * ours, 100 * plain);

  double leaked = 0;
  for (int particle = 0; particle < particles / 5; ++particle) {
    Random random(1, particle);
    if (mixing.walk(10, 40, seconds, random) > 16) leaked += 5.0 / particles;
  }
  fmt::print("share that enters the thermocline: {:.4f} (diffusion equation {:.4f})\n", leaked,
             solved_leak(seconds));
}

}  // namespace
}  // namespace fulmar

int main() { fulmar::run(); }
