#pragma once

#include <opencv2/core/mat.hpp>

#include "fulmar/imaging/kernels.h"

namespace fulmar {

// Lighting is judged on a grid of square cells that starts at the region's corner.
inline constexpr int kCellPx = 8;

// The part of a frame in which objects can be seen.
class UsableArea {
 public:
  UsableArea() = default;
  // `cells` is non-zero where usable.
  UsableArea(cv::Rect region, cv::Mat_<std::uint8_t> cells);

  [[nodiscard]] cv::Rect region() const { return region_; }
  [[nodiscard]] double area_px() const { return area_px_; }
  [[nodiscard]] bool contains(cv::Point pixel) const;

  // Whether an object with this box reaches the edge, so that some of it may be hidden.
  [[nodiscard]] bool touches_border(cv::Rect box) const;

  // Large objects touch the border more often than small ones. One that does not therefore stands
  // for (usable area) / (area over which its box could lie without touching) objects: the
  // Miles-Lantuejoul weight. Those that touch count for nothing.
  [[nodiscard]] double border_weight(cv::Size box) const;

  // Sets the unusable pixels of an image of the region to 0.
  void blank_unusable(cv::Mat_<Level>& image) const;

 private:
  cv::Rect region_;
  cv::Mat_<std::uint8_t> cells_;
  double area_px_ = 0;
  double cell_area_px_ = 0;   // The last row and column of cells may overhang the region.
  cv::Mat_<int> placements_;  // (h, w): ways to lay h x w cells on usable ones. Empty if all are.
};

// The cells that have light: not the housing, nor the black corners of a round aperture.
[[nodiscard]] cv::Mat_<std::uint8_t> lit_cells(const cv::Mat_<Level>& cell_levels);

}  // namespace fulmar
