#include "fulmar/imaging/measure_crop.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/fragments.h"
#include "fulmar/imaging/levels.h"
#include "fulmar/imaging/outline.h"
#include "fulmar/imaging/segment.h"

namespace fulmar {
namespace {

// From the rim, which is mostly background.
double rim_noise(const cv::Mat_<Level>& levels, double background) {
  std::vector<float> deviations;
  for (const cv::Mat_<Level>& side :
       {levels.row(0), levels.row(levels.rows - 1), levels.col(0), levels.col(levels.cols - 1)}) {
    for (const Level level : side) deviations.push_back(std::abs(level - background));
  }
  return kSdPerMedianDeviation * quantile(deviations, 0.5);
}

}  // namespace

MeasuredCrop measure_crop(const cv::Mat& pixels) {
  const SegmentOptions options;
  MeasuredCrop measured{{.pixels = pixels, .background = rim_colour(pixels)}};
  const cv::Scalar& colour = measured.crop.background;
  const double step = levels_per_step(pixels.type());
  const double background = (colour[0] + colour[1] + colour[2]) / 3 * step;
  cv::Mat_<Level> levels;
  to_levels(pixels, levels);

  cv::Mat_<float> contrast;
  levels.convertTo(contrast, CV_32F, 1, -background);
  const bool bright = measured.crop.dark_field = contrast.dot(cv::abs(contrast)) > 0;
  const double noise = std::max(rim_noise(levels, background), step);
  ContrastPatch patch{.origin = {-1, -1}};
  patch.threshold =
      std::max(options.noise_deviations * noise, options.min_contrast / 2 * background);
  cv::copyMakeBorder(bright ? contrast : -contrast, patch.contrast, 1, 1, 1, 1,
                     cv::BORDER_CONSTANT);

  // Every part of a picture of one object is taken as equally clear.
  const Mask foreground = mask_from_image(patch.contrast > patch.threshold, patch.origin);
  const std::vector<Mask> regions =
      join_fragments(connected_regions(foreground, {.min_area_px = 4}),
                     [](const Mask& /*region*/) { return 0.2F; });
  if (regions.empty()) return measured;
  const auto& largest =
      *std::ranges::max_element(regions, {}, [](const Mask& m) { return area(m); });
  std::optional<Outline> outline = trace_outline(patch, largest);
  if (!outline) return measured;
  measured.mask = std::move(outline->mask);
  measured.shape = outline->shape;
  measured.contrast = outline->contrast / (bright ? outline->contrast + background : background);
  return measured;
}

}  // namespace fulmar
