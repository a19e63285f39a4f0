#pragma once

#include <opencv2/core/mat.hpp>

#include "fulmar/imaging/kernels.h"

namespace fulmar {

// Frames and crops are grey or RGB, in 8 or 16 bits.
[[nodiscard]] inline PixelSpan pixel_span(const cv::Mat& image, int y, int x, int count) {
  return {image.ptr(y, x), static_cast<std::size_t>(count), image.channels() == 3,
          image.depth() == CV_16U};
}

[[nodiscard]] inline double levels_per_step(int image_type) {
  return CV_MAT_DEPTH(image_type) == CV_16U ? kLevelsPer16BitStep : kLevelsPer8BitStep;
}

inline void to_levels(const cv::Mat& image, cv::Mat_<Level>& levels) {
  levels.create(image.size());
  for (int y = 0; y < image.rows; ++y) to_levels(pixel_span(image, y, 0, image.cols), levels[y]);
}

// Calls `visit` with a pointer to the pixel's channels, of whichever type they are.
template <class Visit>
auto with_pixel(const cv::Mat& image, cv::Point at, Visit visit) {
  return image.depth() == CV_16U ? visit(image.ptr<std::uint16_t>(at.y, at.x))
                                 : visit(image.ptr<std::uint8_t>(at.y, at.x));
}

[[nodiscard]] inline cv::Scalar colour_at(const cv::Mat& image, cv::Point at) {
  return with_pixel(image, at, [&](const auto* pixel) {
    return image.channels() == 3 ? cv::Scalar(pixel[0], pixel[1], pixel[2])
                                 : cv::Scalar(pixel[0], pixel[0], pixel[0]);
  });
}

[[nodiscard]] inline float level_at(const cv::Mat& image, cv::Point at) {
  const cv::Scalar colour = colour_at(image, at);
  return (colour[0] + colour[1] + colour[2]) * (levels_per_step(image.type()) / 3);
}

[[nodiscard]] inline int brightest_channel_at(const cv::Mat& image, cv::Point at) {
  return with_pixel(image, at, [&](const auto* pixel) -> int {
    return image.channels() == 3 ? std::max({pixel[0], pixel[1], pixel[2]}) : pixel[0];
  });
}

}  // namespace fulmar
