#pragma once

#include <vector>

#include "fulmar/core/progress.h"
#include "fulmar/infer/model_info.h"
#include "fulmar/training/train_options.h"

namespace fulmar {

struct Example {
  Subject subject;
  int class_index = 0;
  std::uint64_t fingerprint = 0;
};

// Held in memory, each image no larger than the network can use.
struct TrainingSet {
  std::vector<Example> training;
  std::vector<Example> validation;
  ModelInfo info;  // What the data settles: classes, crop format, limits and fingerprints.
};

// Reads everything but the split "test". Validation is the split "val" if there is one, and
// otherwise a tenth of each class. Unreadable images are named and left out. Throws FileError
// unless two classes remain.
[[nodiscard]] TrainingSet load_training_set(const TrainOptions& options, Progress& progress);

}  // namespace fulmar
