#pragma once

#include <opencv2/core/mat.hpp>

namespace fulmar {

// The pixels around one object, as the camera gave them.
struct Crop {
  cv::Mat pixels;    // 8 or 16 bits; grey, or colour in RGB order.
  cv::Point origin;  // Where the first pixel lies, in the coordinates of the object's box and mask.
  cv::Scalar background;    // The empty field's level in each channel. All zero if not known.
  bool dark_field = false;  // The object is brighter than its background.
};

// The crop in 8 bits with the lighting taken out, for classifiers and for people: a bright field
// becomes white, a dark field black. Without a background level the pixels stay as they are.
[[nodiscard]] cv::Mat flat_fielded(const Crop& crop);

}  // namespace fulmar
