#pragma once

#include <opencv2/core/types.hpp>
#include <span>
#include <vector>

#include "fulmar/imaging/kernels.h"

namespace fulmar {

// A few thousand pixels spread evenly over an area, with the level that a reference shows there.
// They stand in for a whole frame when its brightness and noise are measured.
struct Probe {
  cv::Point at;
  float reference = 0;
};

[[nodiscard]] std::vector<Probe> spread_probes(cv::Rect area);

// How a frame's light compares with the reference's, objects aside.
struct LightFit {
  double gain = 1;
  Margin noise;  // One standard deviation, by level: shot noise grows with the light.

  [[nodiscard]] Margin deviations(double count) const {
    return {count * noise.floor, count * noise.offset, count * noise.slope};
  }
};

// `probes` are in rising order of their reference, and `seen` holds the frame's levels there.
// `step` is one step of the camera in levels: rounding makes noise of its own.
[[nodiscard]] LightFit fit_light(std::span<const Probe> probes, std::span<const float> seen,
                                 double step);

inline constexpr double kSdPerMedianDeviation = 1.4826;

// Reorders `values`, which must not be empty.
[[nodiscard]] float quantile(std::span<float> values, double share);

}  // namespace fulmar
