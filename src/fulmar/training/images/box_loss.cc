#include "fulmar/core/softmax.h"
#include "fulmar/infer/images/decode_boxes.h"
#include "fulmar/training/images/losses.h"

namespace fulmar {
namespace {

constexpr std::size_t kCellsAnObject = 10;
constexpr double kOverlapWeight = 2;
constexpr double kSideWeight = 0.15;  // Steers a box that is still far off.
constexpr double kPoseWeight = 1.5;

// The cells whose centres lie in the box. At the finest stride a tiny box has some too.
cv::Rect cells_inside(const Box& box, int level) {
  const double stride = kBoxLevels[level].stride_px;
  const auto span = [&](double start, double length) {
    const double half = std::max(length / stride, level == 0 ? 2.0 : 0) / 2;
    const double middle = (start + length / 2) / stride - 0.5;
    return cv::Range(cvCeil(middle - half), cvFloor(middle + half) + 1);
  };
  const cv::Range x = span(box.x, box.width);
  const cv::Range y = span(box.y, box.height);
  return {x.start, y.start, x.size(), y.size()};
}

struct Candidate {
  int level;
  int cell;
  double overlap;
  double merit;
};

std::vector<Candidate> best_cells(const FeatureMaps& outputs, const Annotation& object) {
  const Box& box = object.box;
  std::vector<Candidate> candidates;
  for (int level = 0; level < std::ssize(kBoxLevels); ++level) {
    const int stride = kBoxLevels[level].stride_px;
    const FeatureMap& classes = outputs.at(kBoxLevels[level].classes);
    const FeatureMap& boxes = outputs.at(kBoxLevels[level].boxes);
    boxes.for_each_cell(cells_inside(box, level), [&](int cell) {
      const double fit = overlap(box_at(boxes, cell, stride), box);
      // While no cell knows anything yet, the middle of the object is the best bet.
      const cv::Point2d centre = boxes.centre_px(cell, stride);
      const double away = std::hypot((centre.x - box.x - box.width / 2) / (box.width + stride),
                                     (centre.y - box.y - box.height / 2) / (box.height + stride));
      const double naming = std::sqrt(probability(classes.at(object.class_index, cell)));
      candidates.push_back(
          {level, cell, fit, (naming * std::pow(fit, 6) + 1e-20) * std::exp(-3 * away * away)});
    });
  }
  const std::size_t kept = std::min(kCellsAnObject, candidates.size());
  std::ranges::partial_sort(candidates, candidates.begin() + kept, std::greater(),
                            &Candidate::merit);
  candidates.resize(kept);
  return candidates;
}

// One less the generalised intersection over union (Rezatofighi et al. 2019), and its derivatives
// by how far the box reaches to the left, top, right and bottom.
std::pair<double, std::array<double, 4>> overlap_loss(const Box& box, const Box& truth) {
  const std::array own{-box.x, -box.y, box.x + box.width, box.y + box.height};
  const std::array other{-truth.x, -truth.y, truth.x + truth.width, truth.y + truth.height};
  const std::array sides{box.width, box.height};
  std::array<double, 2> shared{};
  std::array<double, 2> hull{};
  for (int axis = 0; axis < 2; ++axis) {
    shared[axis] =
        std::max(0.0, std::min(own[axis], other[axis]) + std::min(own[axis + 2], other[axis + 2]));
    hull[axis] = std::max(own[axis], other[axis]) + std::max(own[axis + 2], other[axis + 2]);
  }
  const double both = shared[0] * shared[1];
  const double either = box.width * box.height + truth.width * truth.height - both;
  const double around = hull[0] * hull[1];
  std::array<double, 4> slopes{};
  for (int side = 0; side < 4; ++side) {
    const int across = 1 - side % 2;
    const bool is_short = own[side] < other[side];
    const double d_both = is_short && both > 0 ? shared[across] : 0;
    const double d_either = sides[across] - d_both;
    const double d_around = is_short ? 0 : hull[across];
    slopes[side] = (both * d_either - d_both * either) / (either * either) +
                   (either * d_around - d_either * around) / (around * around);
  }
  return {2 - both / either - either / around, slopes};
}

void add_placing(const FeatureMap& boxes, const BoxDuty& duty, const Annotation& object,
                 std::span<const int> slots, double weight, FeatureMap& gradient, double& sum) {
  const int stride = kBoxLevels[duty.level].stride_px;
  const auto pull = [&](int channel, double target, double strength) {
    const double error = boxes.at(channel, duty.cell) - target;
    sum += weight * strength * std::abs(error);
    gradient.at(channel, duty.cell) += weight * std::copysign(strength, error);
  };
  const Box& truth = object.box;
  const cv::Point2d centre = boxes.centre_px(duty.cell, stride);
  const std::array reach{centre.x - truth.x, centre.y - truth.y, truth.x + truth.width - centre.x,
                         truth.y + truth.height - centre.y};
  const auto [loss, slopes] = overlap_loss(box_at(boxes, duty.cell, stride), truth);
  sum += weight * kOverlapWeight * loss;
  for (int side = 0; side < 4; ++side) {
    const double growth = stride * std::cosh(std::clamp(boxes.at(side, duty.cell), -3.0F, 6.0F));
    gradient.at(side, duty.cell) += weight * kOverlapWeight * slopes[side] * growth;
    pull(side, std::asinh(reach[side] / stride), kSideWeight);
  }
  const cv::Point2d middle = pose_point(truth, {0, 0});
  const double unit_px = pose_point(truth, {1, 0}).x - middle.x;
  for (std::size_t at = 0; at < object.keypoints.size(); ++at) {
    const Keypoint& point = object.keypoints[at];
    if (point.visibility == 0) continue;
    pull(4 + 2 * slots[at], (point.x - middle.x) / unit_px, kPoseWeight / slots.size());
    pull(5 + 2 * slots[at], (point.y - middle.y) / unit_px, kPoseWeight / slots.size());
  }
}

}  // namespace

FeatureMap& WindowLoss::gradient_for(const FeatureMaps& outputs, const std::string& name) {
  const FeatureMap& output = outputs.at(name);
  return gradients[name] = {output.channels, output.rows, output.columns,
                            std::vector<float>(output.values.size())};
}

std::vector<BoxDuty> assign_cells(const FeatureMaps& outputs,
                                  const std::vector<Annotation>& objects) {
  std::vector<std::vector<Candidate>> wishes(objects.size());
  std::map<std::pair<int, int>, std::pair<double, std::size_t>> winners;  // By level and cell.
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (!objects[index].difficult) wishes[index] = best_cells(outputs, objects[index]);
    for (const Candidate& wish : wishes[index]) {
      auto& winner = winners[{wish.level, wish.cell}];
      winner = std::max(winner, {wish.overlap, index});
    }
  }
  std::vector<BoxDuty> duties;
  for (std::size_t index = 0; index < objects.size(); ++index) {
    std::vector<Candidate>& cells = wishes[index];
    std::erase_if(cells, [&](const Candidate& wish) {
      return winners.at({wish.level, wish.cell}).second != index;
    });
    double best_overlap = 0.1;  // So that even an object that no cell fits yet is learnt.
    for (const Candidate& each : cells) best_overlap = std::max(best_overlap, each.overlap);
    for (const Candidate& each : cells) {
      const double score = best_overlap * std::sqrt(each.merit / cells.front().merit);
      duties.push_back({each.level, each.cell, index, static_cast<float>(score)});
    }
  }
  return duties;
}

WindowLoss box_loss(const FeatureMaps& outputs, const std::vector<Annotation>& objects,
                    std::span<const BoxDuty> duties, const ImageModelInfo& info,
                    std::span<const double> class_weights) {
  const std::vector<std::vector<int>> slots = info.point_slots();
  WindowLoss loss;
  for (int level = 0; level < std::ssize(kBoxLevels); ++level) {
    const BoxLevel& names = kBoxLevels[level];
    const FeatureMap& classes = outputs.at(names.classes);
    FeatureMap& class_gradient = loss.gradient_for(outputs, names.classes);
    FeatureMap& box_gradient = loss.gradient_for(outputs, names.boxes);
    FeatureMap targets = class_gradient;
    FeatureMap weights = class_gradient;
    std::ranges::fill(weights.values, 1);
    for (const Annotation& object : objects) {
      if (!object.difficult) continue;
      classes.for_each_cell(cells_inside(object.box, level),
                            [&](int cell) { weights.at(object.class_index, cell) = 0; });
    }
    for (const BoxDuty& duty : duties) {
      if (duty.level != level) continue;
      const Annotation& object = objects[duty.object];
      const double weight = class_weights[object.class_index];
      targets.at(object.class_index, duty.cell) = duty.score;
      weights.at(object.class_index, duty.cell) = weight;
      loss.count += weight * duty.score;
      add_placing(outputs.at(names.boxes), duty, object, slots[object.class_index],
                  weight * duty.score, box_gradient, loss.sum);
    }
    for (std::size_t at = 0; at < classes.values.size(); ++at) {
      loss.sum += weights.values[at] * binary_cross_entropy(classes.values[at], targets.values[at]);
      class_gradient.values[at] =
          weights.values[at] * (probability(classes.values[at]) - targets.values[at]);
    }
  }
  loss.count += 1;  // A window of background has false alarms to answer for too.
  return loss;
}

}  // namespace fulmar
