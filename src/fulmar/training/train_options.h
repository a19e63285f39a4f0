#pragma once

// Complete in this header: the `train` job declares these settings without linking LibTorch.

#include <optional>
#include <string>

#include "fulmar/core/settings.h"

namespace fulmar {

struct TrainOptions {
  Path data;
  Path out;
  std::string task = "classify";
  std::string method = "compact";
  double minutes = 40;
  std::optional<int> epochs;
  std::string credit;
  std::string device = "auto";
  std::optional<int> threads;
  std::uint64_t seed = 0;
  bool overwrite = false;

  void declare(Settings& settings) {
    settings.add("data", data, "Class folders, or a dataset with validated labels").positional();
    settings.add("out", out, "The model to write, NAME.onnx").required();
    settings.add("task", task, "What to learn").choices({"classify"});
    settings.add("method", method, "The network").choices({"compact", "ailaron"});
    settings.add("minutes", minutes, "The schedule is shortened to end within this time")
        .range(0.01, 100000);
    settings.add("epochs", epochs, "Passes over the images; by default 60, or more for a small set")
        .range(1, 100000);
    settings.add("credit", credit, "Whose data it is and on what terms, for the model's card");
    settings.add("device", device, "With auto, a CUDA GPU is used if LibTorch has one")
        .choices({"auto", "cpu"});
    settings.add("threads", threads, "By default one for each core").range(1, 1024);
    settings.add("seed", seed, "For the starting weights, the validation split and augmentation");
    settings.add("overwrite", overwrite, "Replace an existing model");
  }
};

}  // namespace fulmar
