#include "fulmar/store/staged_dataset.h"

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

// SQLite would replay an earlier dataset's log into a new one of the same name.
void clear_side_files(const Path& destination) {
  for (const char* side : {"-wal", "-journal", "-shm"}) {
    const Path file = Path(destination) += side;
    if (!exists(destination)) std::filesystem::remove(file);
    if (!exists(file)) continue;
    static_cast<void>(Dataset(destination));  // Tidies up after a writer that was killed.
    if (exists(file)) throw FileError(destination, "is open in another program");
  }
}

}  // namespace

StagedDataset::StagedDataset(const Path& destination, bool overwrite, int page_bytes)
    : output_(destination, overwrite) {
  clear_side_files(destination);
  dataset_.emplace(output_.path(), Dataset::Access::kCreate);
  // Nobody sees the file before it is whole, so a log on disk would only write it all twice. A
  // full disk could also keep a log from being folded in at the close, where that goes unreported.
  dataset_->execute("PRAGMA journal_mode = MEMORY");
  dataset_->execute(fmt::format("PRAGMA page_size = {}", page_bytes));
  dataset_->execute("VACUUM");
}

void StagedDataset::publish() {
  dataset_.reset();
  output_.publish();
}

}  // namespace fulmar
