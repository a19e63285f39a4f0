#pragma once

// Pictures for people to look at, where detail may be lost. They are grey or RGB, in 8 bits.

#include <opencv2/core/mat.hpp>
#include <string>

namespace fulmar {

[[nodiscard]] std::string encode_jpeg(const cv::Mat& picture, int quality);

// The picture itself if it is no longer than that.
[[nodiscard]] cv::Mat shrunk_to(cv::Mat picture, double longest_side_px);

}  // namespace fulmar
