#pragma once

#include <algorithm>
#include <cmath>
#include <span>

namespace fulmar {

// Turns one example's logits into probabilities, in place.
inline void softmax(std::span<float> logits) {
  const float most = std::ranges::max(logits);
  float sum = 0;
  for (float& value : logits) sum += value = std::exp(value - most);
  for (float& value : logits) value /= sum;
}

// Of one logit. Its derivative is the logit's probability less the target.
[[nodiscard]] inline float binary_cross_entropy(float logit, float target) {
  return std::max(logit, 0.0F) - logit * target + std::log1p(std::exp(-std::abs(logit)));
}

}  // namespace fulmar
