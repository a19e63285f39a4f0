#pragma once

#include <string>
#include <string_view>

#include "fulmar/core/files.h"

namespace fulmar::shore {

inline constexpr std::size_t kTagBytes = 10;

// The body with its authentication tag after it.
[[nodiscard]] std::string with_tag(std::string_view body, std::string_view key);
// The body alone. Throws Error if the tag is not this key's.
[[nodiscard]] std::string_view without_tag(std::string_view sealed, std::string_view key);

// A key file holds 256 random bits in hexadecimal.
[[nodiscard]] std::string random_key_text();
[[nodiscard]] std::string read_key(const Path& file);

}  // namespace fulmar::shore
