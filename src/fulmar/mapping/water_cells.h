#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fulmar/mapping/map_options.h"
#include "fulmar/mapping/plane.h"
#include "fulmar/ocean/current_estimator.h"

namespace fulmar {

// A frame, or one reading of a sensor.
struct MapSample {
  UnixTime time = 0;
  LocalPoint position;
  double depth_m = 0;
  double volume_l = 1;              // A sensor's reading counts as 1.
  std::span<const double> amounts;  // For each channel: the count, or the reading.
  double weight = 1;                // The frames that it stands for.
  bool at_least = false;            // The counts are lower bounds.
};

// A small parcel of water that has been sampled.
struct WaterCell {
  LocalPoint position;  // Where the parcel is at the time of the last drift.
  double depth_m = 0;
  UnixTime time = 0;  // When it was sampled, and how light it was then, from 0 to 1.
  double daylight = 0;
  double volume_l = 0;          // Weighted, like the amounts.
  double squared_weight_l = 0;  // The volume weighted twice.
  double seconds = 0;           // Spent in it.
  double total = 0;             // Of the amounts.
  bool at_least = false;

  // Weighting keeps the concentration right but adds no information. Amounts and volume times this
  // share have the variance of plain counts (Kish's effective sample size).
  [[nodiscard]] double effective_share() const { return volume_l / squared_weight_l; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(position, depth_m, time, daylight, volume_l, squared_weight_l, seconds, total,
            at_least);
  }
};

// The sampled water, oldest first. Each cell drifts with the current at its own place and depth, so
// shear and eddies deform the map with no regridding, and unsampled water costs nothing.
class WaterCells {
 public:
  WaterCells(int channels, const MapOptions& options);

  // Adds to a cell of the last few minutes if one is near, and returns the cell's index. The
  // position is that of the sampled water at the time of the last drift.
  int add(const MapSample& sample, double daylight);

  void drift(const CurrentEstimator& currents, UnixTime from, UnixTime to);

  // Drops the oldest beyond the limit, and returns how many. Indices go down by that much.
  int drop_oldest();

  [[nodiscard]] const std::vector<WaterCell>& all() const { return cells_; }
  [[nodiscard]] int size() const { return static_cast<int>(cells_.size()); }
  [[nodiscard]] double amount(int cell, int channel) const {
    return amounts_[static_cast<std::size_t>(cell) * channels_ + channel];
  }

  // The cells at any depth within about `reach_m`. The search stops widening once it has `enough`.
  [[nodiscard]] std::vector<int> around(LocalPoint position, double reach_m, int enough) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(cells_, amounts_, last_in_bucket_, previous_in_bucket_, last_sample_time_);
  }

 private:
  [[nodiscard]] int recent_cell_at(const MapSample& sample) const;
  [[nodiscard]] std::int64_t bucket_along(double metres) const;
  void file_in_bucket(int cell);
  void refile();

  int channels_;
  MapOptions options_;
  std::vector<WaterCell> cells_;
  std::vector<float> amounts_;
  std::vector<int> last_in_bucket_;  // Linked lists, on a square of buckets that wraps round.
  std::vector<int> previous_in_bucket_;
  UnixTime last_sample_time_ = 0;
};

}  // namespace fulmar
