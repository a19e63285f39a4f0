#include "fulmar/ocean/robust.h"

#include <algorithm>
#include <cmath>

namespace fulmar {
namespace {

double median_in_place(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return (*middle + *std::max_element(values.begin(), middle)) / 2;
}

}  // namespace

RobustSummary robust_summary(std::span<double> values) {
  const double median = median_in_place(values);
  for (double& value : values) value = std::abs(value - median);
  return {median, 1.4826 * median_in_place(values)};
}

}  // namespace fulmar
