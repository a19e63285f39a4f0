#pragma once

#include <deque>
#include <optional>

#include "fulmar/mission/observer.h"
#include "fulmar/sim/benchmark_ocean.h"

namespace fulmar {

// In the natural logarithm of the concentration, at random points and all depths.
struct MapErrors {
  double rmse_log = 0;
  double constant_rmse_log = 0;  // Of the best constant for those very points.
  double coverage = 0;           // The share of the truth within the 90% intervals.
};

struct MapScore {
  MapErrors overall;
  MapErrors near_track;  // Within 100 m of the last hour's track.
  // From the one-hour forecast of the best hotspot to the nearest true centre of its class: the
  // median over the checks. Empty if no check found a hotspot.
  std::optional<double> hotspot_error_m;
};

// Compares a mission's map with the truth now and then, and pools the results.
class MapScorer {
 public:
  MapScorer(int class_index, std::uint64_t seed) : class_index_(class_index), random_(seed, 21) {}

  // Every ten seconds.
  void note_position(LocalPoint position);
  void check(const Observer& observer, const BenchmarkOcean& ocean);
  [[nodiscard]] MapScore score() const;

 private:
  struct Sums {
    double points = 0;
    double squared_error = 0;
    double squared_spread = 0;
    double covered = 0;
  };
  [[nodiscard]] LocalPoint draw_near_track();

  int class_index_;
  Random random_;
  std::deque<LocalPoint> track_;
  Sums overall_, near_track_;
  std::vector<double> hotspot_errors_m_;
};

}  // namespace fulmar
