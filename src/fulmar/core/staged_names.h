#pragma once

#include <string>

namespace fulmar {

// A message in which each StagedOutput's path reads as its destination, the name that the user
// gave.
[[nodiscard]] std::string with_final_names(const std::string& message);

}  // namespace fulmar
