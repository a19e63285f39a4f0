#include "fulmar/networks/loss.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fulmar/core/softmax.h"

namespace fulmar {

double cross_entropy(std::span<const float> logits, std::span<const float> targets,
                     std::size_t classes, std::vector<float>& gradient) {
  const float row_share = static_cast<float>(classes) / logits.size();
  gradient.assign(logits.begin(), logits.end());
  double loss = 0;
  for (std::size_t first = 0; first < logits.size(); first += classes) {
    const auto row = std::span(gradient).subspan(first, classes);
    const auto wanted = targets.subspan(first, classes);
    softmax(row);
    const std::size_t best = std::ranges::max_element(row) - row.begin();
    const double log_partition = logits[first + best] - std::log(row[best]);
    const float weight = std::accumulate(wanted.begin(), wanted.end(), 0.0F);
    for (std::size_t i = 0; i < classes; ++i) {
      loss += wanted[i] * (log_partition - logits[first + i]);
      row[i] = (weight * row[i] - wanted[i]) * row_share;
    }
  }
  return loss * row_share;
}

double binary_cross_entropy(std::span<const float> logits, std::span<const float> targets,
                            std::vector<float>& gradient) {
  const double known = std::ranges::count_if(targets, [](float target) { return target >= 0; });
  gradient.assign(logits.size(), 0);
  double loss = 0;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    if (targets[i] < 0) continue;
    const double logit = logits[i];
    loss += binary_cross_entropy(logits[i], targets[i]);
    gradient[i] = (1 / (1 + std::exp(-logit)) - targets[i]) / known;
  }
  return loss / std::max(known, 1.0);
}

}  // namespace fulmar
