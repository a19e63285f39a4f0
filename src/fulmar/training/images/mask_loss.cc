#include <opencv2/imgproc.hpp>

#include "fulmar/core/softmax.h"
#include "fulmar/infer/images/decode_masks.h"
#include "fulmar/training/images/losses.h"

namespace fulmar {
namespace {

constexpr double kDiceSmoothingPx = 50;
// Few links cross from one object to another, and they are the ones that matter.
constexpr float kPartingWeight = 2;
constexpr float kLinkWeight = 3;
constexpr double kClassWeight = 0.3;

short owner_at(const cv::Mat_<short>& owners, const FeatureMap& map, int cell, int pixel) {
  return owners(cell / map.columns * 2 + pixel / 2, cell % map.columns * 2 + pixel % 2);
}

WindowLoss pixel_loss(const FeatureMaps& outputs, const cv::Mat_<short>& owners) {
  const FeatureMap& pixels = outputs.at(kPixelsOutput);
  WindowLoss loss{.count = 1};
  FeatureMap& gradient = loss.gradient_for(outputs, kPixelsOutput);
  const auto for_each_known = [&](const auto& visit) {
    for (int pixel = 0; pixel < 4; ++pixel) {
      for (int cell = 0; cell < pixels.cells(); ++cell) {
        const short owner = owner_at(owners, pixels, cell, pixel);
        if (owner != kUnknownPixel)
          visit(pixels.at(pixel, cell), owner > 0 ? 1.0F : 0.0F, gradient.at(pixel, cell));
      }
    }
  };
  const double share = 1.0 / owners.total();
  double shared = kDiceSmoothingPx;
  double total = kDiceSmoothingPx;
  for_each_known([&](float logit, float target, float& chance) {
    chance = probability(logit);
    loss.sum += share * binary_cross_entropy(logit, target);
    shared += 2 * chance * target;
    total += chance + target;
  });
  loss.sum += 1 - shared / total;
  for_each_known([&](float /*logit*/, float target, float& slope) {
    const float chance = slope;
    slope =
        share * (chance - target) + chance * (1 - chance) * (shared / total - 2 * target) / total;
  });
  return loss;
}

// The object of each cell. With `fringe`, a cell just outside an object counts as part of it, as
// the network may draw the outline a little wide.
std::vector<short> owners_of_cells(const cv::Mat_<short>& owners, const FeatureMap& map,
                                   bool fringe) {
  cv::Mat_<short> cells(map.rows, map.columns);
  for (int cell = 0; cell < map.cells(); ++cell) {
    std::array<short, 4> four{};
    for (int pixel = 0; pixel < 4; ++pixel) four[pixel] = owner_at(owners, map, cell, pixel);
    cells(cell) = std::ranges::max(
        four, {}, [&](short owner) { return owner > 0 ? std::ranges::count(four, owner) : 0; });
  }
  if (fringe) {
    cv::Mat grown;
    cv::dilate(cells, grown, {});
    grown.copyTo(cells, cells == 0);
  }
  return {cells.begin(), cells.end()};
}

WindowLoss link_loss(const FeatureMaps& outputs, const cv::Mat_<short>& owners) {
  const FeatureMap& links = outputs.at(kLinksOutput);
  const std::vector<short> cells = owners_of_cells(owners, links, /*fringe=*/true);
  WindowLoss loss;
  FeatureMap& gradient = loss.gradient_for(outputs, kLinksOutput);
  for (int cell = 0; cell < links.cells(); ++cell) {
    if (cells[cell] <= 0) continue;
    for_each_link(links, cell, [&](int link, int other) {
      if (cells[other] <= 0) return;
      const float same = cells[other] == cells[cell] ? 1 : 0;
      const float weight = kLinkWeight * (same > 0 ? 1 : kPartingWeight);
      loss.sum += weight * binary_cross_entropy(links.at(link, cell), same);
      loss.count += 1;
      gradient.at(link, cell) = weight * (probability(links.at(link, cell)) - same);
    });
  }
  return loss;
}

WindowLoss class_loss(const FeatureMaps& outputs, const TrainingWindow& window,
                      std::span<const double> class_weights) {
  const FeatureMap& classes = outputs.at(kPixelClassesOutput);
  const std::vector<short> cells = owners_of_cells(window.owners, classes, /*fringe=*/false);
  WindowLoss loss;
  FeatureMap& gradient = loss.gradient_for(outputs, kPixelClassesOutput);
  std::vector<float> chances(classes.channels);
  for (int cell = 0; cell < classes.cells(); ++cell) {
    if (cells[cell] <= 0) continue;
    const std::size_t truth = window.objects[cells[cell] - 1].class_index;
    for (int each = 0; each < classes.channels; ++each) chances[each] = classes.at(each, cell);
    softmax(chances);
    const double weight = kClassWeight * class_weights[truth];
    loss.sum -= weight * std::log(chances[truth] + 1e-30);
    loss.count += class_weights[truth];
    chances[truth] -= 1;
    for (int each = 0; each < classes.channels; ++each)
      gradient.at(each, cell) = weight * chances[each];
  }
  return loss;
}

}  // namespace

std::vector<WindowLoss> mask_losses(const FeatureMaps& outputs, const TrainingWindow& window,
                                    std::span<const double> class_weights) {
  std::vector<WindowLoss> losses;
  losses.push_back(pixel_loss(outputs, window.owners));
  losses.push_back(link_loss(outputs, window.owners));
  if (outputs.contains(kPixelClassesOutput)) {
    losses.push_back(class_loss(outputs, window, class_weights));
  }
  return losses;
}

}  // namespace fulmar
