#include "fulmar/jobs/find/find_in_images.h"

#include <opencv2/core/utility.hpp>

#include "fulmar/jobs/threads.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

void ImagePredictOptions::declare(Settings& settings) {
  settings.add("with", with, "Further models of whole images, to make an ensemble");
  settings.add("class-names", class_names, "For a YOLO export that names none, in its order");
  find.declare(settings);
  settings.add("draw", draw, "A new folder for the images with what was found drawn on them");
  settings.add("out", out,
               "Write what was found to NAME.fulmar or NAME.json (COCO), not as a table; or a "
               "classifier's labels to NAME.csv, or to a copy of the dataset");
  settings.add("overwrite", overwrite, "Replace that file");
  settings.add("on", on, "In a dataset, look at whole frames or at the crops of its objects")
      .choices({"auto", "frames", "crops"});
  settings.add("fps", frames_per_s, "The frame rate; with it a folder of images counts as a video")
      .unit("1/s")
      .range(1e-6, 1e6);
  settings.add("start-time", start_time, "The time of a video's first frame").unit("ISO 8601");
  settings.add("pixel-size", pixel_size_um, "For the dataset that is written")
      .unit("um")
      .range(0.001, 1e7);
}

void ImagePredictOptions::refuse_for_classifier() const {
  for (const auto& [given, flag] :
       {std::pair(!with.empty(), "with"), std::pair(!draw.empty(), "draw"),
        std::pair(find.scale.has_value(), "scale"), std::pair(find.mirror, "mirror"),
        std::pair(on == "frames", "on frames")}) {
    if (given)
      throw UsageError("--{} is for a model of whole images, and this is a classifier", flag);
  }
}

void predict_with_image_model(const std::vector<Path>& inputs, const Path& model,
                              const ImagePredictOptions& options, Shard shard,
                              std::optional<int> threads, JobContext& context) {
  std::vector<Path> files{model};
  files.insert(files.end(), options.with.begin(), options.with.end());
  FindingRun run{options, ImageModel::load(files, options.class_names), shard, context};
  run_on_threads(threads, [&] {
    if (inputs.size() == 1 && is_dataset(inputs[0])) {
      find_in_dataset(inputs[0], run);
    } else {
      find_in_files(inputs, run);
    }
  });
  context.output.fact("model", run.model.name());
  context.output.fact("task", name_of(run.model.task()));
  context.output.fact("min_score", options.find.min_score.value_or(run.model.default_min_score()));
}

}  // namespace fulmar
