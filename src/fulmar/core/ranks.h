#pragma once

// Order statistics in linear time. Each reorders `values`, which must not be empty.

#include <algorithm>

namespace fulmar {

// The value that sorting would put at `rank`, counted from 0.
[[nodiscard]] auto value_at_rank(auto& values, std::ptrdiff_t rank) {
  const auto place = values.begin() + rank;
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

// Of an even count, the greater of the two in the middle.
[[nodiscard]] auto upper_median(auto& values) {
  return value_at_rank(values, std::ssize(values) / 2);
}

// Of an even count, the mean of the two in the middle.
[[nodiscard]] double median(auto& values) {
  const double upper = upper_median(values);
  if (values.size() % 2 == 1) return upper;
  return (upper + *std::max_element(values.begin(), values.begin() + std::ssize(values) / 2)) / 2;
}

}  // namespace fulmar
