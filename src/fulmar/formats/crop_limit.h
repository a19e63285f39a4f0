#pragma once

#include <opencv2/core/mat.hpp>

#include "fulmar/core/error.h"

namespace fulmar {

// Outlining the object in a picture takes tens of bytes a pixel.
inline void refuse_huge_crop(const cv::Mat& pixels) {
  constexpr std::size_t kMostMegapixels = 128;
  if (pixels.total() <= kMostMegapixels * 1'000'000) return;
  throw Error("it has {} x {} pixels, and a crop may have {} million", pixels.cols, pixels.rows,
              kMostMegapixels);
}

}  // namespace fulmar
