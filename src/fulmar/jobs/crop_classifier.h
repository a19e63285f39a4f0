#pragma once

#include <functional>
#include <optional>

#include "fulmar/core/progress.h"
#include "fulmar/infer/classifier.h"

namespace fulmar {

struct ClassifiedCrop : Classification {
  cv::Size size_px;
};

// Reads and classifies crops on several threads, for `predict` and `evaluate`.
class CropClassifier {
 public:
  // Work in stretches of this many crops, and memory stays small.
  static constexpr std::size_t kStretch = 1024;

  CropClassifier(const Path& model_file, std::optional<int> threads, Progress& progress)
      : model(Classifier::load(model_file)), threads_(threads), progress_(progress) {}

  // `read` is called from several threads with each number below `count`. Where it throws
  // FileError, that is given as a warning and the result is empty. Throws Error if the model needs
  // colour and the first crops have none.
  [[nodiscard]] std::vector<std::optional<ClassifiedCrop>> classify(
      std::size_t count, const std::function<cv::Mat(std::size_t)>& read);

  const Classifier model;
  std::size_t unreadable = 0;

 private:
  std::optional<int> threads_;
  Progress& progress_;
  std::atomic<bool> seen_colour_ = false;
};

}  // namespace fulmar
