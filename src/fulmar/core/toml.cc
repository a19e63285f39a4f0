#include "fulmar/core/toml.h"

// toml++ 3.3 asserts that a key is well formed just before it reports one that is not. With NDEBUG,
// Clang would take that assertion for a fact.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include <sstream>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

// The library limits the nesting of values but not of keys, as in a.b.c, and overflows its stack.
bool has_too_deep_a_key(std::string_view text) {
  constexpr int kMostParts = 256;
  int parts = 1;
  for (const char letter : text) {
    if (letter == ',' || letter == '=' || letter == '\n') parts = 1;
    if (letter == '.' && ++parts > kMostParts) return true;
  }
  return false;
}

}  // namespace

std::string toml_as_json(const Path& file) {
  const std::string text = read_file(file);
  if (has_too_deep_a_key(text)) throw FileError(file, "a key is nested more than 256 deep");
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return json.str();
  } catch (const toml::parse_error& error) {
    throw FileError(file, "line {}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace fulmar
