#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "fulmar/ocean/current_estimator.h"

// Currents from a finished log.

namespace fulmar {

// This far before or after a log, it no longer says anything useful about the current.
inline constexpr double kLongestForecastS = 72 * 3600;

// The current at one time, from what was measured both before and after it.
class CurrentSnapshot {
 public:
  CurrentSnapshot(UnixTime time, CurrentEstimator before, CurrentEstimator after,
                  double prior_variance);

  // Without a position: the current over the whole area, with its eddies as uncertainty.
  [[nodiscard]] CurrentEstimate at(std::optional<LocalPoint> position, double depth_m) const;
  // Whether the answer here differs from that without a position.
  [[nodiscard]] bool has_detail(LocalPoint position) const {
    return before_.knows_eddies_at(position) || after_.knows_eddies_at(position);
  }

 private:
  UnixTime time_;
  CurrentEstimator before_;
  CurrentEstimator after_;
  double prior_variance_;
};

// A two-filter smoother: one estimator reads the log forwards, one reads it backwards, and their
// answers are weighed by their variances. So gaps are filled from both sides.
class CurrentHistory {
 public:
  // Throws Error, saying that the current is unknown and why, if nothing in the log measures it.
  explicit CurrentHistory(DvlLog log);

  [[nodiscard]] const DvlLog& log() const { return log_; }
  [[nodiscard]] double max_depth_m() const { return options_.max_depth_m; }
  [[nodiscard]] bool has_bottom_lock() const { return has_bottom_lock_; }
  [[nodiscard]] CurrentSnapshot at(UnixTime time);

 private:
  struct Replay {
    CurrentEstimator estimator;
    std::size_t readings = 0;
    std::size_t fixes = 0;
  };
  [[nodiscard]] CurrentEstimator replay(int direction, UnixTime until);

  DvlLog log_;
  CurrentEstimatorOptions options_;
  bool has_bottom_lock_ = false;
  std::array<std::map<UnixTime, Replay>, 2> checkpoints_;  // Backwards, forwards.
};

struct CurrentLayer {
  double depth_m = 0;  // Of its middle.
  CurrentEstimate current;
  std::optional<double> scatter_m_s;  // Of single measurements.
  std::int64_t samples = 0;           // Measurements; without bottom lock, surface fixes.
};

// The median current in each layer that has measurements. Neighbouring measurements share their
// errors and their tide, so the sd of the median comes from how five-minute stretches differ.
[[nodiscard]] std::vector<CurrentLayer> measured_layers(std::span<const DvlReading> readings,
                                                        double layer_m);

// The smoother's mean over `times`, in each layer from the top to the bottom of the log.
[[nodiscard]] std::vector<CurrentLayer> estimated_layers(CurrentHistory& history,
                                                         std::span<const UnixTime> times,
                                                         std::optional<LocalPoint> position,
                                                         double layer_m);

}  // namespace fulmar
