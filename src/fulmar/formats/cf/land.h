#pragma once

#include "fulmar/formats/cf/layout.h"

namespace fulmar::cf {

// Land that the velocities' fill values do not show: in a mask, or else as areas of exact zeros.
class Land {
 public:
  // `nodes` is an array on the model's grid.
  Land(const NetcdfFile& file, const Array& nodes, const Array& u, const Array& v, int top_level);

  [[nodiscard]] bool is_zeros() const { return is_zeros_; }
  // By the file's indices.
  [[nodiscard]] bool at(int row, int column) const {
    return !dry_.empty() && dry_[std::size_t(row) * columns_ + column];
  }

 private:
  void find_zeros(const Array& u, const Array& v, int top_level);

  int rows_;
  int columns_;
  std::vector<bool> dry_;
  bool is_zeros_ = false;
};

}  // namespace fulmar::cf
