#pragma once

#include <cstdint>

#include "fulmar/core/files.h"
#include "fulmar/core/progress.h"

namespace fulmar {

// A zip or tar file, by its name.
[[nodiscard]] bool is_archive(const Path& file);

// Unpacks the plain files, and takes what they come to off `bytes_left`. Throws FileError for a
// damaged archive, for an entry that would land outside the folder, and once the bytes run out.
// Links are never made, so nothing can be written through one.
void unpack(const Path& file, const Path& folder, std::int64_t& bytes_left, Progress& progress);

}  // namespace fulmar
