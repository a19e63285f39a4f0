#pragma once

#include <optional>
#include <string>

#include "fulmar/geometry/crop.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

// Images in memory are grey or RGB, in 8 or 16 bits.
[[nodiscard]] std::string encode_png(const cv::Mat& pixels);

// PNG, JPEG, TIFF, BMP and the like. Throws Error with the cause, also for a file cut short.
[[nodiscard]] cv::Mat decode_image(std::string_view bytes);

// From OpenCV's channel order, with or without alpha. Throws Error for other than 8 or 16 bits.
[[nodiscard]] cv::Mat from_opencv_order(const cv::Mat& decoded);

// `image` is the crop's pixels as an image file, so that encoding can happen on another thread
// and an imported file can stay as it came.
void save_crop(Dataset& dataset, RowId object_id, const Crop& crop, std::string_view image);

// The crop of an annotated object is its box in the frame's stored image, which takes no room.
void save_crop_in_frame(Dataset& dataset, RowId object_id);

[[nodiscard]] std::optional<Crop> read_crop(const Dataset& dataset, RowId object_id);

}  // namespace fulmar
