#pragma once

// The 95% interval of a count.
//
// In even water individuals arrive independently, and the variance of a weighted count is the sum
// over individuals of (the weights of all its sightings)^2. That is the floor: an animal seen ten
// times adds 100, so lingering cannot narrow an interval.
//
// Patches add variance, and make neighbouring frames alike. Both show in the cosine transform of
// the counts along the track: each of the longest waves has, squared, the variance of the total,
// as long as it is longer than the patches. If the waves are stronger than the floor allows, the
// variance is the mean of the first few, with Student's t for that few; more are taken for as long
// as they are about equally strong.
//
// The limits are those of a gamma distribution with that variance. For one parcel with equal
// weights they are the exact Poisson limits, and they hold for a count of zero.

#include <span>

namespace fulmar {

inline constexpr int kMostWaves = 64;

struct ObservedCount {
  double count = 0;               // Weighted.
  double even_variance = 0;       // The floor.
  double individual_weight = 1;   // What one more individual would typically add to the count.
  std::span<const double> waves;  // Amplitudes about the mean, the longest wave first.
};

struct Interval {
  double low = 0;
  double high = 0;
};

[[nodiscard]] Interval count_interval(const ObservedCount& evidence);

}  // namespace fulmar
