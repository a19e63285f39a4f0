#include "fulmar/store/staged_dataset.h"

#include "fulmar/store/side_files.h"

namespace fulmar {

StagedDataset::StagedDataset(const Path& destination, bool overwrite)
    : output_(destination, overwrite) {
  clear_side_files(destination);
  dataset_.emplace(output_.path(), Dataset::Access::kCreate);
  // Nobody sees the file before it is whole, so a log on disk would only write it all twice.
  dataset_->execute("PRAGMA journal_mode = MEMORY");
  // An object's kept fields take up about half of a usual page, which leaves the rest empty.
  dataset_->execute("PRAGMA page_size = 16384");
  dataset_->execute("VACUUM");
}

void StagedDataset::publish() {
  dataset_.reset();
  output_.publish();
}

}  // namespace fulmar
