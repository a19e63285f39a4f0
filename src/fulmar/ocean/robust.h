#pragma once

#include <span>

namespace fulmar {

struct RobustSummary {
  double median = 0;
  double sd = 0;  // From the median absolute deviation, scaled to suit normal data.
};

// Of at least one value. The values are used as scratch space.
[[nodiscard]] RobustSummary robust_summary(std::span<double> values);

}  // namespace fulmar
