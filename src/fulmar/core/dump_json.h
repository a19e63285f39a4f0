#pragma once

#include <nlohmann/json.hpp>

namespace fulmar {

// Names of files and classes need not be UTF-8. What is not becomes U+FFFD, and does not throw.
template <class Json>
[[nodiscard]] std::string dump_json(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace fulmar
