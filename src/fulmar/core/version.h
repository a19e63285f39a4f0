#pragma once

#include <string_view>

namespace fulmar {

[[nodiscard]] std::string_view version();

}  // namespace fulmar
