#include "fulmar/core/toml.h"

#include <toml++/toml.h>

#include <sstream>

#include "fulmar/core/error.h"

namespace fulmar {

std::string toml_as_json(const Path& file) {
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(read_file(file)));
    return json.str();
  } catch (const toml::parse_error& error) {
    throw FileError(file, "line {}: {}", error.source().begin.line, error.description());
  }
}

}  // namespace fulmar
