#pragma once

// The inputs and outputs of the networks for whole images, which training and inference share.
//
// A network takes RGB from 0 to 1, with sides that are multiples of 32, and answers with maps of
// logits and offsets. Every value depends only on the pixels around it, so the maps of overlapping
// tiles can be sewn together and decoded as one: no object is cut or found twice at a seam.

#include <cmath>
#include <functional>
#include <map>
#include <opencv2/core/mat.hpp>
#include <span>
#include <string>
#include <vector>

namespace fulmar {

inline constexpr int kSideMultiplePx = 32;
inline constexpr int kPaddingLevel = 114;

struct FeatureMap {
  int channels = 0;
  int rows = 0;
  int columns = 0;
  std::vector<float> values;  // By channel, row and column.

  [[nodiscard]] int cells() const { return rows * columns; }
  [[nodiscard]] float at(int channel, int cell) const {
    return values[static_cast<std::size_t>(channel) * cells() + cell];
  }
  [[nodiscard]] float& at(int channel, int cell) {
    return values[static_cast<std::size_t>(channel) * cells() + cell];
  }
  [[nodiscard]] cv::Point2d centre_px(int cell, int stride_px) const {
    const int row = cell / columns;
    return {(cell % columns + 0.5) * stride_px, (row + 0.5) * stride_px};
  }
  // Visits the cells of a rectangle that is given in cells, as far as the map reaches.
  void for_each_cell(cv::Rect within, const auto& visit) const {
    within &= cv::Rect(0, 0, columns, rows);
    for (int y = within.y; y < within.br().y; ++y) {
      for (int x = within.x; x < within.br().x; ++x) visit(y * columns + x);
    }
  }
};

using FeatureMaps = std::map<std::string, FeatureMap>;

// Throws Error unless there is such a map with so many channels and cells.
[[nodiscard]] const FeatureMap& checked_map(const FeatureMaps& maps, std::string_view name,
                                            int channels, int stride_px, cv::Size input);

// The outputs of an ensemble's further members end in .1, .2 and so on.
[[nodiscard]] std::string member_output(const std::string& name, int member);

[[nodiscard]] inline float probability(float logit) { return 1 / (1 + std::exp(-logit)); }

// 8-bit RGB, from grey or RGB in 8 or 16 bits. Cameras fill 10, 12, 14 or 16 of those bits; the
// fewest that hold the brightest pixel become full scale.
[[nodiscard]] cv::Mat to_rgb8(const cv::Mat& image);
// By `scale`, to whole pixels and at least one.
[[nodiscard]] cv::Mat rescaled(const cv::Mat& image, double scale);
[[nodiscard]] int padded_side(double side_px);
[[nodiscard]] inline cv::Size padded_size(cv::Size size) {
  return {padded_side(size.width), padded_side(size.height)};
}
// Fills three planes from 8-bit RGB.
void to_planes(const cv::Mat& rgb, std::span<float> planes);

// Pads the image on the right and below, and runs the network on it, tile by tile if it is large.
// Throws Error if the maps would take more than 4 GB.
[[nodiscard]] FeatureMaps run_in_tiles(const cv::Mat& rgb,
                                       const std::function<FeatureMaps(const cv::Mat&)>& network);

}  // namespace fulmar
