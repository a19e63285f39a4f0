#include "fulmar/jobs/crop_classifier.h"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <opencv2/core/utility.hpp>

#include "fulmar/infer/model_info.h"
#include "fulmar/jobs/threads.h"

namespace fulmar {

std::vector<std::optional<ClassifiedCrop>> CropClassifier::classify(
    std::size_t count, const std::function<cv::Mat(std::size_t)>& read) {
  constexpr std::size_t kCropsPerTask = 8;
  std::vector<std::optional<ClassifiedCrop>> results(count);
  std::atomic<bool> seen_grey = false;
  const auto task = [&](std::size_t first) {
    progress_.throw_if_cancelled();
    std::vector<std::size_t> positions;
    std::vector<cv::Mat> crops;
    for (std::size_t i = first; i < std::min(count, first + kCropsPerTask); ++i) {
      try {
        crops.push_back(read(i));
      } catch (const FileError& error) {
        progress_.warn(fmt::format("left out {}", error.what()));
        continue;
      }
      positions.push_back(i);
      if (model.info().needs_colour && !seen_colour_) {
        (has_colour(crops.back()) ? seen_colour_ : seen_grey) = true;
      }
    }
    std::vector<Classification> answers = model.classify(crops);
    for (std::size_t i = 0; i < crops.size(); ++i) {
      results[positions[i]] = ClassifiedCrop{std::move(answers[i]), crops[i].size()};
    }
  };
  run_on_threads(threads_, [&] { tbb::parallel_for(std::size_t{0}, count, kCropsPerTask, task); });
  unreadable += std::ranges::count(results, false, &std::optional<ClassifiedCrop>::has_value);
  // One or two organisms may simply be colourless.
  constexpr std::size_t kEnoughToTell = 20;
  if (seen_grey && !seen_colour_ && count >= kEnoughToTell) {
    throw Error("the model {} learnt from colour images, and these are grey; train it on grey ones",
                model.name());
  }
  if (seen_grey && !seen_colour_) {
    progress_.warn(
        fmt::format("the model {} learnt from colour images, and these look grey", model.name()));
  }
  return results;
}

}  // namespace fulmar
