#include "fulmar/geometry/crop.h"

#include <opencv2/core.hpp>

namespace fulmar {

cv::Mat flat_fielded(const Crop& crop) {
  const bool deep = crop.pixels.depth() != CV_8U;
  const bool has_background = crop.background != cv::Scalar();
  cv::Mat flat;
  if (has_background && !crop.dark_field) {
    cv::Scalar gain;
    for (int channel = 0; channel < 3; ++channel) {
      gain[channel] = 255 / std::max(crop.background[channel], 1.0);
    }
    cv::multiply(crop.pixels, gain, flat, 1, CV_8U);
    return flat;
  }
  if (!has_background && !deep) return crop.pixels;
  cv::subtract(crop.pixels, crop.background, flat);
  // A 16-bit file does not say how many of its bits the camera uses.
  if (deep) cv::normalize(flat, flat, 255, 0, cv::NORM_INF, CV_8U);
  return flat;
}

}  // namespace fulmar
