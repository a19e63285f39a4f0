#pragma once

#include <functional>
#include <span>

#include "fulmar/core/error.h"
#include "fulmar/core/files.h"

namespace fulmar {

// The files that were named, and those under the folders that are `wanted`. `kind` names them in
// the message for a folder that has none.
[[nodiscard]] inline std::vector<Path> input_files(std::span<const Path> inputs,
                                                   std::string_view kind,
                                                   const std::function<bool(const Path&)>& wanted) {
  std::vector<Path> files;
  for (const Path& input : inputs) {
    if (!exists(input)) throw FileError(input, "there is no such file or folder");
    std::vector<Path> found{input};
    if (is_directory(input)) std::erase_if(found = list_files(input), std::not_fn(wanted));
    if (found.empty()) throw FileError(input, "holds no {}", kind);
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

}  // namespace fulmar
