#include "fulmar/formats/instruments/vignette.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

constexpr int kFooterRows = 31;

cv::Mat grey_of(const cv::Mat& pixels) {
  cv::Mat grey;
  if (pixels.channels() == 3) cv::cvtColor(pixels, grey, cv::COLOR_RGB2GRAY);
  return grey.empty() ? pixels : grey;
}

Mask largest_filled_region(const cv::Mat& foreground) {
  const std::vector<Mask> regions = connected_regions(mask_from_image(foreground));
  if (regions.empty()) return {};
  const Mask& largest =
      *std::ranges::max_element(regions, {}, [](const Mask& m) { return area(m); });
  const cv::Rect window = bounds(largest) + cv::Size(2, 2) - cv::Point(1, 1);
  cv::Mat image = mask_to_image(largest, window);
  constexpr int kOutside = 1;
  cv::floodFill(image, {0, 0}, kOutside);
  return mask_from_image(image != kOutside, window.tl());
}

Mask instrument_mask(const Vignette& vignette, const cv::Mat& pixels) {
  if (!vignette.mask.empty()) return mask_from_image(vignette.mask);
  if (!vignette.threshold || pixels.depth() != CV_8U) return {};
  Mask mask = largest_filled_region(grey_of(pixels) <= *vignette.threshold);
  if (vignette.area_px && std::abs(area(mask) / *vignette.area_px - 1) > 0.25) return {};
  return mask;
}

}  // namespace

bool has_scale_footer(const cv::Mat& pixels) {
  if (pixels.depth() != CV_8U || pixels.rows < kFooterRows + 3 || pixels.cols < 16) return false;
  const cv::Mat strip = grey_of(pixels.rowRange(pixels.rows - kFooterRows, pixels.rows));
  const int paper = strip.at<std::uint8_t>(kFooterRows - 1, 0);
  if (paper > 20 && paper < 235) return false;
  const cv::Mat ink = paper > 128 ? strip < 64 : strip > 192;
  const cv::Mat marked = paper > 128 ? strip < 200 : strip > 56;
  if (cv::countNonZero(marked.rowRange(3, 7)) > 0) return false;
  // The bar starts near the left edge, is solid ink with crisp edges, and has its legend above it.
  return std::ranges::any_of(
      mask_from_image(ink.rowRange(kFooterRows - 8, kFooterRows - 1), {0, kFooterRows - 8}),
      [&](const PixelRun& run) {
        const cv::Range columns(run.begin, run.end);
        return run.begin <= 16 && columns.size() >= 8 &&
               cv::countNonZero(marked(cv::Range(run.y + 1, run.y + 2), columns)) <=
                   columns.size() / 4 &&
               cv::countNonZero(ink.rowRange(7, run.y - 2)) >= 10;
      });
}

MeasuredVignette measure_vignette(Vignette vignette) {
  cv::Mat pixels = vignette.pixels.empty() ? decode_image(vignette.bytes) : vignette.pixels;
  if (vignette.may_have_footer && has_scale_footer(pixels)) {
    pixels = pixels.rowRange(0, pixels.rows - kFooterRows);
    vignette.bytes.clear();
  }
  if (vignette.scale > 1 && std::min(pixels.rows, pixels.cols) >= vignette.scale) {
    cv::resize(pixels, pixels, {}, 1 / vignette.scale, 1 / vignette.scale, cv::INTER_AREA);
    vignette.bytes.clear();
  }
  MeasuredVignette measured{measure_crop(pixels)};
  if (Mask mask = instrument_mask(vignette, pixels); !mask.empty()) {
    measured.shape = shape_of(mask);
    measured.mask = std::move(mask);
  }
  measured.image = vignette.bytes.empty() ? encode_png(pixels) : std::move(vignette.bytes);
  return measured;
}

}  // namespace fulmar
