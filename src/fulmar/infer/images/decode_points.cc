#include "fulmar/infer/images/decode_points.h"

#include <opencv2/imgproc.hpp>

#include "fulmar/core/softmax.h"
#include "fulmar/geometry/regions.h"

namespace fulmar {
namespace {

// The rough guess is off by about this share of the box's long side.
constexpr double kGuessError = 0.2;

Keypoint peak_of(const FeatureMap& points, int slot, cv::Rect cells, const Keypoint* guess,
                 double side_px) {
  std::vector<float> odds;
  points.for_each_cell(cells, [&](int cell) {
    double logit = points.at(3 * slot, cell);
    if (guess != nullptr) {
      const cv::Point2d away =
          points.centre_px(cell, kPointStridePx) - cv::Point2d(guess->x, guess->y);
      logit -= away.dot(away) / (2 * std::pow(kGuessError * side_px + kPointStridePx, 2));
    }
    odds.push_back(logit);
  });
  odds.push_back(0);
  softmax(odds);
  const cv::Mat_<float> chances(cells.height, cells.width, odds.data());
  // The place with the most probability around it, rather than the single highest cell.
  cv::Mat smooth;
  cv::GaussianBlur(chances, smooth, {5, 5}, 1.2, 1.2, cv::BORDER_CONSTANT);
  cv::Point peak;
  cv::minMaxLoc(smooth, nullptr, nullptr, nullptr, &peak);
  cv::Point2d sum;
  double weights = 0;
  points.for_each_cell(
      widened({peak + cells.tl(), cv::Size(1, 1)}, kPointReachCells) & cells, [&](int cell) {
        const cv::Point at(cell % points.columns, cell / points.columns);
        const double weight = chances(at - cells.tl()) + 1e-30;
        const cv::Point2d offset(points.at(3 * slot + 1, cell), points.at(3 * slot + 2, cell));
        sum += weight * (points.centre_px(cell, 1) + offset) * kPointStridePx;
        weights += weight;
      });
  return {sum.x / weights, sum.y / weights, odds.back() < 0.5 ? 2 : 1};
}

}  // namespace

cv::Rect point_search_cells(const Box& box) {
  const cv::Point first(cvFloor(box.x / kPointStridePx), cvFloor(box.y / kPointStridePx));
  const cv::Point last(cvCeil((box.x + box.width) / kPointStridePx),
                       cvCeil((box.y + box.height) / kPointStridePx));
  const int side = std::max(last.x - first.x, last.y - first.y);
  return widened({first, last}, kPointReachCells + side / 10);
}

void place_keypoints(const FeatureMap& points, std::span<const int> slots, Annotation& object) {
  const cv::Rect cells =
      point_search_cells(object.box) & cv::Rect(0, 0, points.columns, points.rows);
  if (cells.empty()) return;
  const bool guessed = !object.keypoints.empty();
  object.keypoints.resize(slots.size());
  for (std::size_t at = 0; at < slots.size(); ++at) {
    object.keypoints[at] =
        peak_of(points, slots[at], cells, guessed ? &object.keypoints[at] : nullptr,
                std::max(object.box.width, object.box.height));
  }
}

}  // namespace fulmar
