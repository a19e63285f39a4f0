#pragma once

#include <string>
#include <string_view>

namespace fulmar {

// With each accented letter as one character, as keyboards type it. macOS names files with the
// letter and its accent apart.
[[nodiscard]] std::string composed(std::string_view name);

// Class names are the same if these are: letter case and the spelling of accents do not count, and
// a space is an underscore.
[[nodiscard]] std::string class_key(std::string_view name);

}  // namespace fulmar
