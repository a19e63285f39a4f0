#include "fulmar/mapping/water_cells.h"

#include <algorithm>
#include <utility>

namespace fulmar {
namespace {

constexpr int kBucketsAcross = 128;
constexpr double kCellsPerBucket = 4;
constexpr double kOpenS = 180;      // A cell takes samples for this long.
constexpr double kLongestGapS = 5;  // A longer pause between samples was not spent in the cell.
constexpr double kDriftStepS = 600;

int bucket_at(std::int64_t column, std::int64_t row) {
  return static_cast<int>((row & (kBucketsAcross - 1)) * kBucketsAcross +
                          (column & (kBucketsAcross - 1)));
}

}  // namespace

WaterCells::WaterCells(int channels, const MapOptions& options)
    : channels_(channels), options_(options) {
  refile();
}

int WaterCells::recent_cell_at(const MapSample& sample) const {
  for (int index = size() - 1; index >= 0 && sample.time - cells_[index].time < kOpenS; --index) {
    const WaterCell& cell = cells_[index];
    if (std::abs(cell.depth_m - sample.depth_m) <= options_.cell_height_m / 2 &&
        length(cell.position - sample.position) <= options_.cell_size_m / 2) {
      return index;
    }
  }
  return -1;
}

int WaterCells::add(const MapSample& sample, double daylight) {
  int index = recent_cell_at(sample);
  if (index < 0) {
    index = size();
    cells_.push_back({sample.position, sample.depth_m, sample.time, daylight});
    amounts_.resize(amounts_.size() + channels_);
    file_in_bucket(index);
  }
  WaterCell& cell = cells_[index];
  const double volume_l = sample.weight * sample.volume_l;
  cell.volume_l += volume_l;
  cell.squared_weight_l += sample.weight * volume_l;
  const double share = volume_l / cell.volume_l;
  cell.position = cell.position + (sample.position - cell.position) * share;
  cell.depth_m += (sample.depth_m - cell.depth_m) * share;
  cell.time += (sample.time - cell.time) * share;
  cell.daylight += (daylight - cell.daylight) * share;
  cell.seconds += std::clamp(sample.time - last_sample_time_, 0.0, kLongestGapS);
  cell.at_least |= sample.at_least;
  last_sample_time_ = std::max(last_sample_time_, sample.time);
  for (int channel = 0; channel < channels_; ++channel) {
    const double amount = sample.weight * sample.amounts[channel];
    amounts_[static_cast<std::size_t>(index) * channels_ + channel] += static_cast<float>(amount);
    cell.total += amount;
  }
  return index;
}

void WaterCells::drift(const CurrentEstimator& currents, UnixTime from, UnixTime to) {
  if (!currents.known()) return;
  const int steps = static_cast<int>(std::min(std::ceil(std::abs(to - from) / kDriftStepS), 500.0));
  const double step_s = (to - from) / std::max(steps, 1);
  const bool needs_midpoint = std::abs(step_s) > kDriftStepS / 4;
  for (WaterCell& cell : cells_) {
    for (int step = 0; step < steps; ++step) {
      const UnixTime middle = from + (step + 0.5) * step_s;
      Velocity velocity = currents.velocity_at(cell.position, cell.depth_m, middle);
      if (needs_midpoint) {
        velocity =
            currents.velocity_at(cell.position + velocity * (step_s / 2), cell.depth_m, middle);
      }
      cell.position = cell.position + velocity * step_s;
    }
  }
  refile();
}

int WaterCells::drop_oldest() {
  const int surplus = size() - options_.max_cells;
  if (surplus <= 0) return 0;
  cells_.erase(cells_.begin(), cells_.begin() + surplus);
  amounts_.erase(amounts_.begin(), amounts_.begin() + std::ptrdiff_t{surplus} * channels_);
  refile();
  return surplus;
}

std::int64_t WaterCells::bucket_along(double metres) const {
  return static_cast<std::int64_t>(std::floor(metres / (kCellsPerBucket * options_.cell_size_m)));
}

void WaterCells::file_in_bucket(int cell) {
  const auto [east_m, north_m] = cells_[cell].position;
  int& last = last_in_bucket_[bucket_at(bucket_along(east_m), bucket_along(north_m))];
  previous_in_bucket_.push_back(std::exchange(last, cell));
}

void WaterCells::refile() {
  last_in_bucket_.assign(kBucketsAcross * kBucketsAcross, -1);
  previous_in_bucket_.clear();
  for (int cell = 0; cell < size(); ++cell) file_in_bucket(cell);
}

std::vector<int> WaterCells::around(LocalPoint position, double reach_m, int enough) const {
  const std::int64_t column = bucket_along(position.east_m);
  const std::int64_t row = bucket_along(position.north_m);
  const auto rings = std::min<std::int64_t>(bucket_along(reach_m) + 1, kBucketsAcross / 2 - 1);
  std::vector<int> found;
  found.reserve(enough);
  for (int ring = 0; ring <= rings && (ring < 2 || std::ssize(found) < enough); ++ring) {
    for (int up = -ring; up <= ring; ++up) {
      const int stride = std::abs(up) == ring ? 1 : 2 * ring;
      for (int right = -ring; right <= ring; right += stride) {
        for (int cell = last_in_bucket_[bucket_at(column + right, row + up)]; cell >= 0;
             cell = previous_in_bucket_[cell]) {
          found.push_back(cell);
        }
      }
    }
  }
  return found;
}

}  // namespace fulmar
