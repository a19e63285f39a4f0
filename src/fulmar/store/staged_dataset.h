#pragma once

#include "fulmar/store/dataset.h"

namespace fulmar {

// A new dataset that appears under its name only when it is whole, and is written faster for it.
class StagedDataset {
 public:
  // An object's kept fields take up about half of a usual page, which leaves the rest empty.
  static constexpr int kRoomyPageBytes = 16384;

  StagedDataset(const Path& destination, bool overwrite, int page_bytes = kRoomyPageBytes);

  [[nodiscard]] Dataset& dataset() { return *dataset_; }
  void publish();

 private:
  StagedOutput output_;
  std::optional<Dataset> dataset_;
};

}  // namespace fulmar
