// How often the 95% interval of a concentration holds the truth, beside a plain Poisson interval.

#include <fmt/format.h>

#include "testing/interval_trial.h"

int main() {
  using fulmar::testing::TrialWater;
  constexpr int kRounds = 10000;
  constexpr std::uint64_t kSeed = 1001;
  const std::vector<TrialWater> waters{
      {"even, mostly zero", 200, 0.5},
      {"even", 200, 5},
      {"even", 200, 50},
      {"even", 200, 2000},
      {"even", 10, 50},
      {"even, one sample", 1, 50},
      {"each stays 10 frames", 200, 20, 0, 1, 0, 0, 10},
      {"each stays 10 frames", 200, 1000, 0, 1, 0, 0, 10},
      {"the same, not tracked", 200, 1000, 0, 1, 0, 0, 10, 0, false},
      {"patches of 1 frame, cv 1", 200, 5, 1},
      {"patches of 1 frame, cv 1", 200, 50, 1},
      {"patches of 1 frame, cv 2", 200, 1000, 2},
      {"patches of 1 frame, cv 1", 30, 300, 1},
      {"five samples, cv 0.5", 5, 500, 0.5},
      {"patches of 10 frames, cv 1", 200, 1000, 1, 10},
      {"patches of 20 frames, cv 0.5", 200, 2000, 0.5, 20},
      {"smooth over 5 frames, log sd 0.7", 200, 50, 0, 1, 0.7, 5},
      {"smooth over 5 frames, log sd 0.7", 200, 1000, 0, 1, 0.7, 5},
      {"smooth over 10 frames, log sd 1", 200, 2000, 0, 1, 1, 10},
      {"smooth over 20 frames, log sd 1", 1000, 1000, 0, 1, 1, 20},
      {"smooth over 10, each stays 10", 400, 2000, 0, 1, 0.7, 10, 10},
      {"a layer, 2 casts", 200, 1000, 0, 1, 0, 0, 1, 2},
      {"a layer, 3 casts", 200, 1000, 0, 1, 0, 0, 1, 3},
      {"a layer, 2 casts, smooth over 5", 200, 1000, 0, 1, 0.7, 5, 1, 2},
      {"a layer, 8 casts, smooth over 5", 400, 1000, 0, 1, 0.7, 5, 1, 8},
      {"one cast through a layer", 200, 1000, 0, 1, 0, 0, 1, 1},
      {"few patches: smooth over 20, log sd 0.5", 200, 400, 0, 1, 0.5, 20},
      {"few patches: smooth over 50, log sd 0.5", 100, 400, 0, 1, 0.5, 50},
      {"faint patches: smooth over 50, log sd 0.3", 1000, 300, 0, 1, 0.3, 50}};
  fmt::print("Target: at least 93%, and at most 97% from 50 expected counts up ({} surveys each)\n",
             kRounds);
  fmt::print("{:42} {:>6} {:>8} {:>8} {:>8} {:>6}\n", "water", "frames", "expected", "fulmar",
             "Poisson", "width");
  for (const TrialWater& water : waters) {
    const auto [coverage, poisson, width] = fulmar::testing::run_trial(water, kRounds, kSeed);
    const bool met = coverage >= 0.93 && (coverage <= 0.97 || water.expected_count < 50);
    fmt::print("{:42} {:6} {:8} {:7.1f}% {:7.1f}% {:6.2f}{}\n", water.name, water.frames,
               water.expected_count, 100 * coverage, 100 * poisson, width, met ? "" : "  misses");
  }
}
