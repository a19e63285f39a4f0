#pragma once

#include <string>

#include "fulmar/core/files.h"

namespace fulmar {

// What the folders above a crop say about it. The innermost is its label and the others name its
// sample. Folders such as train give the split; images, unsorted or a date are no labels.
struct Filing {
  std::string sample;
  std::string split;
  std::string label;
};

// `folder` is relative to the root of the collection, which is called `name`.
[[nodiscard]] Filing filing_of(const Path& folder, const std::string& name, bool has_labels = true);

}  // namespace fulmar
