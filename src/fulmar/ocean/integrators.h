#pragma once

#include <algorithm>
#include <array>
#include <cmath>

// Explicit Runge-Kutta methods. Those with an embedded method of one order less estimate their own
// error, which lets the step vary. See Nordam and Duran (2020), Geosci. Model Dev. 13, 5935.

// Compiles a function twice, and picks AVX2 at run time where the processor has it.
#if defined(__x86_64__) && !defined(__clang__)
#define FULMAR_WIDE_VECTORS [[gnu::flatten, gnu::target_clones("default", "arch=x86-64-v3")]]
#else
#define FULMAR_WIDE_VECTORS
#endif

namespace fulmar {

struct Tableau {
  int order;
  int stages;
  std::array<double, 7> nodes;
  std::array<std::array<double, 6>, 7> coupling;
  std::array<double, 7> weights;
  std::array<double, 7> embedded{};  // All zero in a method of fixed steps.

  [[nodiscard]] constexpr bool varies_step() const { return embedded[0] != 0; }
};

inline constexpr Tableau kEuler{1, 1, {0}, {}, {1}};
inline constexpr Tableau kHeun{2, 2, {0, 1}, {{{}, {1}}}, {0.5, 0.5}};
inline constexpr Tableau kKutta{
    3, 3, {0, 0.5, 1}, {{{}, {0.5}, {-1, 2}}}, {1. / 6, 2. / 3, 1. / 6}};
inline constexpr Tableau kClassic{
    4, 4, {0, 0.5, 0.5, 1}, {{{}, {0.5}, {0, 0.5}, {0, 0, 1}}}, {1. / 6, 1. / 3, 1. / 3, 1. / 6}};
inline constexpr Tableau kBogackiShampine{3,
                                          4,
                                          {0, 0.5, 0.75, 1},
                                          {{{}, {0.5}, {0, 0.75}, {2. / 9, 1. / 3, 4. / 9}}},
                                          {2. / 9, 1. / 3, 4. / 9},
                                          {7. / 24, 1. / 4, 1. / 3, 1. / 8}};
inline constexpr Tableau kDormandPrince{
    5,
    7,
    {0, 0.2, 0.3, 0.8, 8. / 9, 1, 1},
    {{{},
      {1. / 5},
      {3. / 40, 9. / 40},
      {44. / 45, -56. / 15, 32. / 9},
      {19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
      {9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
      {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84}}},
    {35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
    {5179. / 57600, 0, 7571. / 16695, 393. / 640, -92097. / 339200, 187. / 2100, 1. / 40}};

// Particles are stepped side by side. One particle's stages wait on each other, but those of
// different particles overlap in the processor, and the arithmetic becomes vector instructions.
inline constexpr int kLanes = 32;
using Lanes = std::array<double, kLanes>;
using LanePoints = std::array<Lanes, 3>;  // x, y and depth.

struct LaneStep {
  LanePoints end;
  LanePoints error;  // Only where the step varies.
};

// One step for each lane. `rates(points, times, out)` gives the velocities.
template <const Tableau& kMethod, class Rates>
void runge_kutta_step(const LanePoints& start, const Lanes& times, const Lanes& steps,
                      const Rates& rates, LaneStep& result) {
  std::array<LanePoints, kMethod.stages> slopes;
  const auto advance = [&](const LanePoints& from, int count, auto weight_of, LanePoints& to) {
    for (int axis = 0; axis < 3; ++axis) {
      for (int lane = 0; lane < kLanes; ++lane) {
        double slope = 0;
#pragma GCC unroll 7
        for (int stage = 0; stage < count; ++stage) {
          if (weight_of(stage) != 0) slope += weight_of(stage) * slopes[stage][axis][lane];
        }
        to[axis][lane] = from[axis][lane] + steps[lane] * slope;
      }
    }
  };
  rates(start, times, slopes[0]);
#pragma GCC unroll 7
  for (int stage = 1; stage < kMethod.stages; ++stage) {
    Lanes stage_times;
    for (int lane = 0; lane < kLanes; ++lane) {
      stage_times[lane] = times[lane] + kMethod.nodes[stage] * steps[lane];
    }
    advance(start, stage, [&](int other) { return kMethod.coupling[stage][other]; }, result.end);
    rates(result.end, stage_times, slopes[stage]);
  }
  advance(start, kMethod.stages, [](int stage) { return kMethod.weights[stage]; }, result.end);
  if constexpr (kMethod.varies_step()) {
    advance(
        {}, kMethod.stages,
        [](int stage) { return kMethod.weights[stage] - kMethod.embedded[stage]; }, result.error);
  }
}

// What to multiply a step by, given its error as a share of the tolerance.
[[nodiscard]] inline double step_growth(const Tableau& method, double relative_error) {
  return std::clamp(0.9 * std::pow(relative_error, -1.0 / method.order), 0.2, 3.0);
}

}  // namespace fulmar
