#include "fulmar/ocean/robust.h"

#include <cmath>

#include "fulmar/core/ranks.h"

namespace fulmar {

RobustSummary robust_summary(std::span<double> values) {
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return {middle, 1.4826 * median(values)};
}

}  // namespace fulmar
