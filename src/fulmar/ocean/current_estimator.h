#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "fulmar/ocean/dvl.h"

namespace fulmar {

// What is believed before any measurement. Speeds are standard deviations of one component.
struct CurrentEstimatorOptions {
  double max_depth_m = 100;  // The profile has 16 levels down to here. Below, it grows less sure.
  double mean_sd_m_s = 0.15;
  double tide_sd_m_s = 0.08;
  double shear_sd_m_s = 0.03;
  double shear_scale_m = 25;
  double eddy_sd_m_s = 0.03;
  double eddy_size_m = 1500;
  double eddy_lifetime_s = 6 * 3600;
  double dead_reckoning_sd_m_s = 0.02;  // The bias of velocity through the water over one dive.
};

struct CurrentEstimate {
  Velocity velocity;
  double sd_m_s = 0;  // Of each component.
};

struct DriftEstimate {
  LocalPoint position;
  double sd_m = 0;  // Along each axis.
};

// Learns the current from DVL readings and surface fixes, as they arrive.
//
// It is a Kalman filter on a sum of five parts, each forgetting at its own pace: a steady flow, the
// M2 tide, a profile in depth, eddies, and short-lived gusts. The eddies are a stream function made
// of Gaussian bumps on a lattice, so they neither gather nor spread water. The lattice wraps round
// after five eddy sizes and forgets what lay there before, which bounds memory on any track.
//
// Readings are pooled for 30 s and enter as a median for each depth level, so outliers do no harm.
// Without bottom lock, the velocity through the water is integrated from one fix to the next, and
// what is missing from the distance covered measures the current along that dive.
//
// Far from the data, in place, depth or time, the answer returns to zero with the prior's spread.
class CurrentEstimator {
 public:
  explicit CurrentEstimator(const CurrentEstimatorOptions& options = {});

  // In order of time. One that is a little late counts as made now. Non-finite ones are dropped.
  void add(const DvlReading& reading);
  void add(const SurfaceFix& fix);
  // Takes in the pooled readings now, as at the end of a log.
  void flush();

  // False until something has measured the current. It is then unknown, not zero.
  [[nodiscard]] bool known() const { return ledger_.measurements > 0; }
  // Whether the track has come near enough for this place to have a current of its own.
  [[nodiscard]] bool knows_eddies_at(LocalPoint position) const;

  [[nodiscard]] CurrentEstimate at(LocalPoint position, double depth_m, UnixTime time) const;
  // The same velocity, several times faster.
  [[nodiscard]] Velocity velocity_at(LocalPoint position, double depth_m, UnixTime time) const;
  // Where the water at `position` at the time `from` is at the time `to`.
  [[nodiscard]] DriftEstimate carry(LocalPoint position, double depth_m, UnixTime from,
                                    UnixTime to) const;

  // The whole state. An estimator with the same options goes on from it bit for bit.
  [[nodiscard]] std::vector<double> save() const;
  void restore(std::span<const double> saved);  // Throws Error if it is not such a state.

 private:
  struct Pooled {
    double east_m, north_m, depth_m, east_m_s, north_m_s;
  };
  // All that is not a vector, as doubles, so that it is saved in one piece.
  struct Ledger {
    double started = 0;
    double measurements = 0;
    UnixTime state_time = 0;
    UnixTime pool_start = 0;
    UnixTime last_time = 0;  // Of the latest reading, like the two below.
    LocalPoint last_position;
    double last_depth_m = 0;
    double reckoning = 0;  // 1 while dead reckoning has been unbroken since `fix`.
    SurfaceFix fix;
    LocalPoint swum;  // Through the water, since the fix.
    double water_readings = 0;
    UnixTime last_water_time = 0;
    std::array<Velocity, 5> recent_water;
  };
  struct Weights;

  template <class Visit>
  void for_each_term(LocalPoint position, double depth_m, UnixTime time, Visit visit) const;
  [[nodiscard]] Weights weights_at(LocalPoint position, double depth_m, UnixTime time) const;
  [[nodiscard]] double variance_of(const Weights& weights) const;
  [[nodiscard]] double unseen_variance(LocalPoint position, double depth_m) const;
  void claim_eddies(LocalPoint position);
  void reset_state(int index, double variance);
  void age_to(UnixTime time);
  void accumulate_drift(UnixTime time);
  void observe(const Weights& weights, std::array<double, 2> values, double noise_variance);
  void reckon_to(UnixTime time);

  CurrentEstimatorOptions options_;
  Ledger ledger_;
  std::vector<double> mean_;
  std::vector<double> covariance_;
  std::vector<double> eddy_nodes_;  // The lattice node, as column and row, that each slot holds.
  std::vector<Pooled> pool_;
};

}  // namespace fulmar
