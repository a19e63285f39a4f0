#pragma once

#include "fulmar/core/error.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

// SQLite would replay an earlier dataset's log into a new one of the same name. Call this before
// making one; it throws FileError if the earlier one is in use.
inline void clear_side_files(const Path& destination) {
  for (const char* side : {"-wal", "-journal", "-shm"}) {
    const Path file = Path(destination) += side;
    if (!exists(destination)) std::filesystem::remove(file);
    if (!exists(file)) continue;
    static_cast<void>(Dataset(destination));  // Tidies up after a writer that was killed.
    if (exists(file)) throw FileError(destination, "is open in another program");
  }
}

}  // namespace fulmar
