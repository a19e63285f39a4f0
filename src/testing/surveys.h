#pragma once

// A made-up survey, for the map's tests and benchmarks.

#include <functional>

#include "fulmar/core/random.h"
#include "fulmar/mapping/drifting_map.h"

namespace fulmar::testing {

inline constexpr UnixTime kPolarSummer = 1718928000;  // At kArctic the sun never sets then.
inline constexpr GeoPoint kArctic{78, 10};
inline constexpr double kLitresPerSecond = 0.378;

// Per litre, at a place in the water as it was at the start, and a depth.
using Concentration = std::function<double(LocalPoint, double)>;

inline Concentration patch_on(double background, double peak, LocalPoint centre, double depth_m,
                              double sd_m, double thickness_m) {
  return [=](LocalPoint point, double at_m) {
    const double remoteness =
        squared(length(point - centre) / sd_m) + squared((at_m - depth_m) / thickness_m);
    return background + (peak - background) * std::exp(-remoteness / 2);
  };
}

// Yo-yos from 0 to 30 m along lanes that run east and west, in a steady current that a DVL
// measures.
struct YoYoSurvey {
  double lane_m = 1200;
  double spacing_m = 150;
  Velocity current;
  Random random{1};
  CurrentEstimator currents = CurrentEstimator();
  int second = 0;

  [[nodiscard]] UnixTime time() const { return kPolarSummer + second; }

  // The next second's sample, without amounts.
  MapSample next() {
    const double along_m = 1.5 * ++second;
    const double lane = std::floor(along_m / lane_m);
    const MapSample sample{time(),
                           {std::abs(std::remainder(along_m, 2 * lane_m)), lane * spacing_m},
                           std::abs(std::remainder(0.39 * second, 60)),
                           kLitresPerSecond};
    if (second % 10 == 1) {
      currents.add(DvlReading{sample.time, sample.position, sample.depth_m, current, Velocity{}});
    }
    return sample;
  }

  void run(DriftingMap& map, int seconds, const Concentration& per_l) {
    for (; seconds > 0; --seconds) {
      MapSample sample = next();
      const auto count = static_cast<double>(random.poisson(
          sample.volume_l * per_l(sample.position - current * second, sample.depth_m)));
      sample.amounts = std::span(&count, 1);
      map.add(sample, currents);
    }
    map.drift_to(time(), currents);
  }
};

}  // namespace fulmar::testing
