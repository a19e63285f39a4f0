#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

namespace fulmar {

struct ImageHeader {
  cv::Size stored_size;
  int orientation = 1;  // A JPEG's EXIF tag: 1 is upright, and 5 to 8 swap width and height.

  [[nodiscard]] cv::Size upright_size() const;
};

// PNG and JPEG are not decoded, which makes this a hundred times as fast. Throws Error for bytes
// that are no image.
[[nodiscard]] ImageHeader read_image_header(std::string_view bytes);

[[nodiscard]] cv::Mat turn_upright(const cv::Mat& stored, int orientation);

// .png or .jpg by the first bytes; empty for any other kind of image.
[[nodiscard]] std::string_view web_image_extension(std::string_view bytes);

}  // namespace fulmar
