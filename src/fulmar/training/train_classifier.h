#pragma once

#include "fulmar/core/progress.h"
#include "fulmar/evaluate/classification.h"
#include "fulmar/training/train_options.h"

namespace fulmar {

struct TrainReport {
  std::size_t classes = 0;
  std::size_t training_images = 0;
  std::size_t validation_images = 0;
  double epochs = 0;
  std::string device;
  std::optional<ClassificationScores> validation;  // Empty if no image could be spared.
};

// Reads the data, trains the network from scratch, calibrates its scores on the validation images
// and writes the model. Nothing is written if it fails or is cancelled.
TrainReport train_classifier(const TrainOptions& options, Progress& progress);

}  // namespace fulmar
