#pragma once

#include <functional>

#include "fulmar/core/error.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

// One input of `predict`: the file itself, or those under the folder that are `wanted`. `kind`
// names them in the message for a folder that has none.
[[nodiscard]] inline std::vector<Path> input_files(const Path& input, std::string_view kind,
                                                   const std::function<bool(const Path&)>& wanted) {
  if (!exists(input)) throw FileError(input, "there is no such file or folder");
  if (is_dataset(input)) throw UsageError("give the dataset {} on its own", input.string());
  if (!is_directory(input)) return {input};
  std::vector<Path> files = list_files(input);
  std::erase_if(files, std::not_fn(wanted));
  if (files.empty()) throw FileError(input, "holds no {}", kind);
  return files;
}

}  // namespace fulmar
