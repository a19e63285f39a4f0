#include "fulmar/core/softmax.h"
#include "fulmar/infer/images/decode_points.h"
#include "fulmar/training/images/losses.h"

namespace fulmar {
namespace {

constexpr double kSpreadCells = 0.9;  // Of the bell that a point's probability should have.
constexpr double kOffsetWeight = 0.3;
constexpr double kAbsenceWeight = 0.3;  // People also leave out points that do show.

// Around the same point of another object the map is rightly high, so those cells do not compete.
bool belongs_to_another(cv::Point2d cell_px, const Keypoint& own,
                        std::span<const Keypoint* const> all) {
  const auto away = [&](const Keypoint& point) {
    return cv::norm(cell_px - cv::Point2d(point.x, point.y));
  };
  return std::ranges::any_of(all, [&](const Keypoint* other) {
    return other != &own && away(*other) < (kPointReachCells + 1) * kPointStridePx &&
           (own.visibility == 0 || away(*other) < away(own));
  });
}

void add_point(const FeatureMap& points, int slot, const Annotation& object, const Keypoint& point,
               std::span<const Keypoint* const> all, FeatureMap& gradient, WindowLoss& loss) {
  std::vector<int> cells;
  std::vector<float> chances;
  std::vector<float> targets;
  float target_sum = 0;
  const cv::Point2d place = cv::Point2d(point.x, point.y) / kPointStridePx;
  points.for_each_cell(point_search_cells(object.box), [&](int cell) {
    if (belongs_to_another(points.centre_px(cell, kPointStridePx), point, all)) return;
    const cv::Point2d offset = place - points.centre_px(cell, 1);
    const bool near = point.visibility > 0 && cv::norm(offset) < kPointReachCells + 1;
    cells.push_back(cell);
    chances.push_back(points.at(3 * slot, cell));
    targets.push_back(near ? std::exp(-offset.dot(offset) / (2 * kSpreadCells * kSpreadCells)) : 0);
    target_sum += targets.back();
  });
  if (point.visibility > 0 && target_sum == 0) return;  // Far outside its object's box.
  chances.push_back(0);
  softmax(chances);
  const double weight = point.visibility > 0 ? 1 : kAbsenceWeight;
  loss.count += weight;
  if (point.visibility == 0) loss.sum -= weight * std::log(chances.back() + 1e-30);
  for (std::size_t at = 0; at < cells.size(); ++at) {
    const double target = targets[at] > 0 ? targets[at] / target_sum : 0;
    gradient.at(3 * slot, cells[at]) += weight * (chances[at] - target);
    if (target == 0) continue;
    loss.sum -= target * std::log(chances[at] + 1e-30);
    const cv::Vec2d offset = place - points.centre_px(cells[at], 1);
    for (int axis = 0; axis < 2; ++axis) {
      const double error = points.at(3 * slot + 1 + axis, cells[at]) - offset[axis];
      loss.sum += kOffsetWeight * target * std::abs(error);
      gradient.at(3 * slot + 1 + axis, cells[at]) += std::copysign(kOffsetWeight * target, error);
    }
  }
}

}  // namespace

WindowLoss point_loss(const FeatureMaps& outputs, const std::vector<Annotation>& objects,
                      const ImageModelInfo& info) {
  const FeatureMap& points = outputs.at(kPointsOutput);
  const std::vector<std::vector<int>> slots = info.point_slots();
  std::vector<std::vector<const Keypoint*>> by_slot(points.channels / 3);
  for (const Annotation& object : objects) {
    for (std::size_t at = 0; at < object.keypoints.size(); ++at) {
      if (object.keypoints[at].visibility == 0) continue;
      by_slot[slots[object.class_index][at]].push_back(&object.keypoints[at]);
    }
  }
  WindowLoss loss;
  FeatureMap& gradient = loss.gradient_for(outputs, kPointsOutput);
  for (const Annotation& object : objects) {
    for (std::size_t at = 0; at < object.keypoints.size() && !object.difficult; ++at) {
      const int slot = slots[object.class_index][at];
      add_point(points, slot, object, object.keypoints[at], by_slot[slot], gradient, loss);
    }
  }
  return loss;
}

}  // namespace fulmar
