#pragma once

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "fulmar/geometry/box.h"

namespace fulmar {

// The pixels begin <= x < end of one row.
struct PixelRun {
  int y = 0;
  int begin = 0;
  int end = 0;

  auto operator<=>(const PixelRun&) const = default;
};

// A set of pixels, as runs in reading order that do not overlap.
using Mask = std::vector<PixelRun>;

[[nodiscard]] std::int64_t area(const Mask& mask);
[[nodiscard]] cv::Rect bounds(const Mask& mask);
[[nodiscard]] Box to_box(cv::Rect rect);

// Intersection over union.
[[nodiscard]] double overlap(const Mask& a, const Mask& b);

// The non-zero pixels of an 8-bit image whose first pixel lies at `origin`.
[[nodiscard]] Mask mask_from_image(const cv::Mat& image, cv::Point origin = {});

// An 8-bit image of `window`: 255 inside the mask, 0 outside.
[[nodiscard]] cv::Mat mask_to_image(const Mask& mask, cv::Rect window);

// Three unsigned LEB128 numbers a run: rows since the run before, first column, length.
// Coordinates are not negative.
[[nodiscard]] std::string encode_mask(const Mask& mask);
[[nodiscard]] Mask decode_mask(std::string_view bytes);

}  // namespace fulmar
