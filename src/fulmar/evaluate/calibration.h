#pragma once

#include <span>

namespace fulmar {

// Temperature scaling: the number to divide logits by so that scores mean what they say. It makes
// the true classes of held-out examples likeliest. As in Platt's method each truth is doubted by
// 1 / (examples + 2), so that a few examples that are all right do not lead to certainty.
// `logits` has a row for each of `truths`.
[[nodiscard]] double fit_temperature(std::span<const float> logits, std::span<const int> truths);

}  // namespace fulmar
