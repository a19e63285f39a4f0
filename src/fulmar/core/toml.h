#pragma once

#include "fulmar/core/files.h"

namespace fulmar {

// A TOML file as a JSON object. Throws FileError with the line and the cause.
[[nodiscard]] std::string toml_as_json(const Path& file);

}  // namespace fulmar
