#include "fulmar/evaluate/calibration.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>

namespace fulmar {

double fit_temperature(std::span<const float> logits, std::span<const int> truths) {
  const std::size_t class_count = logits.size() / truths.size();
  const double doubt = 1.0 / (truths.size() + 2);
  const auto loss = [&](double temperature) {
    double total = 0;
    for (std::size_t example = 0; example < truths.size(); ++example) {
      const auto row = logits.subspan(example * class_count, class_count);
      const double top = std::ranges::max(row);
      double partition = 0;
      double target = (1 - doubt) * (row[truths[example]] - top);
      for (const float logit : row) {
        partition += std::exp((logit - top) / temperature);
        target += doubt / class_count * (logit - top);
      }
      total += std::log(partition) - target / temperature;
    }
    return total;
  };
  constexpr int kBitsOfPrecision = 12;
  return boost::math::tools::brent_find_minima(loss, 0.25, 10.0, kBitsOfPrecision).first;
}

}  // namespace fulmar
