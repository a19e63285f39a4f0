#pragma once

#include <optional>

#include "fulmar/geometry/crop.h"
#include "fulmar/geometry/shape.h"

namespace fulmar {

struct MeasuredCrop {
  Crop crop;  // With the background level and polarity that its rim shows.
  Mask mask;  // Empty if nothing stands out from the background.
  std::optional<Shape> shape;
  double contrast = 0;
};

// Finds and measures the main object in a picture of one object, by the rule used for frames.
[[nodiscard]] MeasuredCrop measure_crop(const cv::Mat& pixels);

}  // namespace fulmar
