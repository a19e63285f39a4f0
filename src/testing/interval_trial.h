#pragma once

// Surveys of water whose mean concentration is known, to see how often the interval holds it.

#include <algorithm>
#include <random>

#include "fulmar/core/random.h"
#include "fulmar/ecology/concentration.h"

namespace fulmar::testing {

struct TrialWater {
  std::string_view name;
  int frames = 200;
  double expected_count = 0;
  double patch_cv = 0;            // Of gamma-distributed patches with sharp edges,
  int patch_frames = 1;           // each this long.
  double log_sd = 0;              // Of a smooth log-normal field,
  double correlation_frames = 0;  // whose correlation falls to 1/e over this many frames.
  int linger_frames = 1;
  int casts = 0;        // Through a layer with five times the background.
  bool tracked = true;  // Whether repeated sightings are linked.
};

struct TrialResult {
  double coverage = 0;
  double poisson_coverage = 0;  // Of count +- 1.96 sqrt(count).
  double median_width = 0;      // As a share of the truth.
};

// From 0 at the top of a cast to 1 at its bottom.
inline double descent(const TrialWater& water, int frame) {
  return std::abs(std::remainder((frame + 0.5) * water.casts / water.frames, 2));
}

// Its mean over a cast is 1.
inline double layering(const TrialWater& water, int frame) {
  if (water.casts == 0) return 1;
  return 0.4 + 1.6 * std::pow(std::sin(std::numbers::pi * descent(water, frame)), 4);
}

inline ConcentrationTally survey_once(const TrialWater& water, std::span<const Parcel> parcels,
                                      Random& random) {
  const double memory = water.correlation_frames > 0 ? std::exp(-1 / water.correlation_frames) : 0;
  const int before = water.linger_frames - 1;
  std::vector<std::int64_t> arrived{0};  // Individuals so far.
  double patch = 1;
  double field = random.normal();
  for (int frame = 0; frame < water.frames + before; ++frame) {
    if (const double variance = water.patch_cv * water.patch_cv;
        variance > 0 && frame % water.patch_frames == 0) {
      patch = std::gamma_distribution(1 / variance, variance)(random);
    }
    field = random.normal(memory * field, std::sqrt(1 - memory * memory));
    const double level =
        layering(water, frame) * patch * std::exp(water.log_sd * (field - water.log_sd / 2));
    arrived.push_back(arrived.back() + random.poisson(level * water.expected_count / water.frames /
                                                      water.linger_frames));
  }
  ConcentrationTally tally(bin_parcels(parcels, {}), water.tracked ? water.linger_frames : 1);
  for (std::size_t frame = 0; frame < parcels.size(); ++frame) {
    for (std::int64_t id = arrived[frame]; id < arrived[frame + water.linger_frames]; ++id) {
      tally.add({.parcel = frame,
                 .individual = water.tracked && before > 0 ? std::optional(id) : std::nullopt});
    }
  }
  return tally;
}

inline TrialResult run_trial(const TrialWater& water, int rounds, std::uint64_t seed) {
  constexpr double kVolumeL = 0.114;
  std::vector<Parcel> parcels(water.frames, {.volume_l = kVolumeL});
  for (int frame = 0; frame < water.frames; ++frame)
    parcels[frame].depth_m = 40 * descent(water, frame);
  const double truth = water.expected_count / (kVolumeL * water.frames);
  TrialResult result;
  std::vector<double> widths;
  for (int round = 0; round < rounds; ++round) {
    Random random(seed, round);
    const Concentration found = survey_once(water, parcels, random).results(0, 2)[kAllLabels];
    result.coverage += found.low <= truth && truth <= found.high;
    result.poisson_coverage +=
        std::abs(found.count - water.expected_count) <= 1.96 * std::sqrt(found.count);
    widths.push_back((*found.high - *found.low) / truth);
  }
  std::ranges::sort(widths);
  return {result.coverage / rounds, result.poisson_coverage / rounds, widths[rounds / 2]};
}

}  // namespace fulmar::testing
