#pragma once

#include <algorithm>
#include <string_view>

#include "fulmar/core/text.h"

namespace fulmar {

[[nodiscard]] constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

[[nodiscard]] constexpr std::string_view leading_digits(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, is_digit)};
}

// For a format that never sets off thousands, so that a comma can only be the decimal mark.
[[nodiscard]] inline std::optional<double> parse_decimal(std::string_view text) {
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  return parse_number(with_point);
}

}  // namespace fulmar
