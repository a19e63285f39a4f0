#include "fulmar/imaging/usable_area.h"

#include <opencv2/imgproc.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/light.h"

namespace fulmar {
namespace {

// A hard edge lies anywhere within its cell, so boxes are widened by this much against cells.
constexpr int kEdgeSlackPx = kCellPx / 2;

// Counts the all-usable rectangles of every size in time linear in the number of cells.
cv::Mat_<int> count_placements(const cv::Mat_<std::uint8_t>& cells) {
  cv::Mat_<int> counts = cv::Mat_<int>::zeros(cells.rows + 4, cells.cols + 4);
  std::vector<int> heights(cells.cols + 1, 0);  // Of usable cells that end in the current row.
  std::vector<std::pair<int, int>> open;        // First column and height of rising blocks.
  for (int y = 0; y < cells.rows; ++y) {
    for (int x = 0; x < cells.cols; ++x) heights[x] = cells(y, x) != 0 ? heights[x] + 1 : 0;
    for (int x = 0; x <= cells.cols; ++x) {
      int start = x;
      while (!open.empty() && open.back().second >= heights[x]) {
        const int height = open.back().second;
        start = open.back().first;
        open.pop_back();
        // Heights above both neighbours have a widest stretch of exactly this width.
        ++counts(height, x - start);
        --counts(std::max(heights[x], open.empty() ? 0 : open.back().second), x - start);
      }
      if (heights[x] > 0) open.emplace_back(start, heights[x]);
    }
  }
  for (int height = cells.rows; height > 0; --height) {
    for (int x = 1; x <= cells.cols; ++x) counts(height - 1, x) += counts(height, x);
  }
  // A stretch of width W holds W - w + 1 rectangles of width w: sum twice from the wide end.
  for (int height = 1; height <= cells.rows; ++height) {
    int stretches = 0;
    for (int width = cells.cols; width > 0; --width) {
      stretches += counts(height, width);
      counts(height, width) = counts(height, width + 1) + stretches;
    }
  }
  return counts;
}

}  // namespace

UsableArea::UsableArea(cv::Rect region, cv::Mat_<std::uint8_t> cells)
    : region_(region), cells_(std::move(cells)) {
  for (int y = 0; y < cells_.rows; ++y) {
    const cv::Mat row = cells_.row(y);
    const int overhang = cells_(y, cells_.cols - 1) != 0 ? cells_.cols * kCellPx - region.width : 0;
    area_px_ += (cv::countNonZero(row) * kCellPx - overhang) *
                std::min(kCellPx, region.height - y * kCellPx);
  }
  cell_area_px_ = cv::countNonZero(cells_) * kCellPx * kCellPx;
  if (area_px_ < region.area()) placements_ = count_placements(cells_);
}

bool UsableArea::contains(cv::Point pixel) const {
  return region_.contains(pixel) &&
         cells_((pixel.y - region_.y) / kCellPx, (pixel.x - region_.x) / kCellPx) != 0;
}

bool UsableArea::touches_border(cv::Rect box) const {
  box = widened(box - region_.tl(), placements_.empty() ? 1 : kEdgeSlackPx);
  if ((box & cv::Rect({}, region_.size())) != box) return true;
  if (placements_.empty()) return false;
  for (int y = box.y / kCellPx; y <= (box.br().y - 1) / kCellPx; ++y) {
    for (int x = box.x / kCellPx; x <= (box.br().x - 1) / kCellPx; ++x) {
      if (cells_(y, x) == 0) return true;
    }
  }
  return false;
}

double UsableArea::border_weight(cv::Size box) const {
  if (placements_.empty()) {
    return area_px_ / ((region_.width - box.width - 1.0) * (region_.height - box.height - 1.0));
  }
  // A length spans one of two numbers of cells, according to where in a cell it starts.
  const int across = box.width + 2 * kEdgeSlackPx - 1;
  const int down = box.height + 2 * kEdgeSlackPx - 1;
  const auto starts = [](int length, int extra) {
    return extra == 1 ? length % kCellPx : kCellPx - length % kCellPx;
  };
  double places = 0;
  for (const int extra_y : {0, 1}) {
    for (const int extra_x : {0, 1}) {
      places += starts(across, extra_x) * starts(down, extra_y) *
                placements_(down / kCellPx + 1 + extra_y, across / kCellPx + 1 + extra_x);
    }
  }
  return cell_area_px_ / places;
}

void UsableArea::blank_unusable(cv::Mat_<Level>& image) const {
  if (placements_.empty()) return;
  for (const PixelRun& run : mask_from_image(cells_ == 0)) {
    const cv::Rect pixels(run.begin * kCellPx, run.y * kCellPx, (run.end - run.begin) * kCellPx,
                          kCellPx);
    image(pixels & cv::Rect({}, image.size())).setTo(0);
  }
}

cv::Mat_<std::uint8_t> lit_cells(const cv::Mat_<Level>& cell_levels) {
  std::vector<float> levels;
  for (std::size_t index = 0; index < cell_levels.total();
       index += 1 + cell_levels.total() / 2000) {
    levels.push_back(cell_levels(static_cast<int>(index)));
  }
  // The typical level of the lit part, even if most of the frame is black.
  const float glow = 0.15F * quantile(levels, 0.9);
  std::erase_if(levels, [&](float level) { return level < glow; });
  cv::Mat_<std::uint8_t> lit = cell_levels >= 0.25 * quantile(levels, 0.5);
  // A speck of dirt is no border: objects are followed past it.
  cv::morphologyEx(lit, lit, cv::MORPH_CLOSE, cv::Mat::ones(7, 7, CV_8U));
  return lit;
}

}  // namespace fulmar
