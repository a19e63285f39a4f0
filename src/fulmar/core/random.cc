#include "fulmar/core/random.h"

#include <random>

namespace fulmar {

std::int64_t Random::poisson(double mean) {
  return mean > 0 ? std::poisson_distribution<std::int64_t>(mean)(*this) : 0;
}

}  // namespace fulmar
