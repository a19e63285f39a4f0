#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fulmar {

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string to_lower(std::string_view text);

// The parts between separators, trimmed. They point into `text`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

// A finite number with a decimal point, and nothing else but surrounding space.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);

// In hexadecimal.
[[nodiscard]] std::string sha256(std::string_view bytes);

}  // namespace fulmar
