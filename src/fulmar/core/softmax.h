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

}  // namespace fulmar
