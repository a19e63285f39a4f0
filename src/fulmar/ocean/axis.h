#pragma once

#include <algorithm>
#include <array>
#include <vector>

namespace fulmar {

// The nodes along one direction of a grid, evenly spaced or not.
class Axis {
 public:
  // Throws Error unless they are finite and ascend strictly.
  explicit Axis(std::vector<double> nodes = {0});
  [[nodiscard]] static Axis evenly(double first, double spacing, int count);

  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] double operator[](int index) const { return nodes_[index]; }
  [[nodiscard]] double front() const { return nodes_.front(); }
  [[nodiscard]] double back() const { return nodes_.back(); }

  // From a coordinate to a fractional index, and back. Both go on straight beyond the ends.
  [[nodiscard]] double index_of(double value) const {
    const double scaled = (value - first_) * per_unit_;
    if (cell_of_bucket_.empty()) return scaled;
    int cell = cell_of_bucket_[static_cast<int>(std::min(std::max(0.0, scaled), last_bucket_))];
    while (cell + 2 < size() && value >= nodes_[cell + 1]) ++cell;
    return cell + (value - nodes_[cell]) * inverse_widths_[cell];
  }
  template <std::size_t kCount>
  [[nodiscard]] std::array<double, kCount> indices_of(std::array<double, kCount> values) const {
    if (cell_of_bucket_.empty()) {  // Apart, so that it becomes vector instructions.
      for (double& value : values) value = (value - first_) * per_unit_;
    } else {
      for (double& value : values) value = index_of(value);
    }
    return values;
  }
  [[nodiscard]] double value_at(double index) const;

 private:
  std::vector<double> nodes_;
  double first_ = 0;
  double per_unit_ = 0;  // Cells on an even axis; else buckets, each of which knows its first cell.
  double last_bucket_ = 0;
  std::vector<int> cell_of_bucket_;
  std::vector<double> inverse_widths_;
};

}  // namespace fulmar
