#include "fulmar/formats/instruments/vignette.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/formats/crop_limit.h"
#include "fulmar/formats/instruments/ifcb_outline.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/light.h"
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

// Under a microscope a clear cell is as bright as the field, and only its edges show. So: take what
// is steep, close small gaps, fill it, and peel off the width that the smoothing added and
// the bright halo.
Mask outline_by_edges(const cv::Mat& pixels, const cv::Scalar& background) {
  constexpr double kTimesRimSlope = 4.5, kShareOfSteepest = 0.08, kLeastSlope = 0.5;
  constexpr int kClosePx = 3, kPeelPx = 2, kHaloPx = 2;
  if (pixels.depth() != CV_8U || std::min(pixels.rows, pixels.cols) < 8) return {};
  const cv::Mat_<float> smooth = cv::getGaussianKernel(7, 1, CV_32F);
  cv::Mat_<float> derive = smooth.clone(), along_x, along_y, slope;
  for (int tap = 0; tap < derive.rows; ++tap) derive(tap) *= tap - 3;
  const cv::Mat grey = grey_of(pixels);
  cv::sepFilter2D(grey, along_x, CV_32F, derive, smooth);
  cv::sepFilter2D(grey, along_y, CV_32F, smooth, derive);
  cv::magnitude(along_x, along_y, slope);

  std::vector<float> rim;
  for (const cv::Mat_<float>& side :
       {slope.row(1), slope.row(slope.rows - 2), slope.col(1), slope.col(slope.cols - 2)}) {
    rim.insert(rim.end(), side.begin(), side.end());
  }
  const double least = std::max({kTimesRimSlope * quantile(rim, 0.5),
                                 kShareOfSteepest * cv::norm(slope, cv::NORM_INF), kLeastSlope});
  const auto disc = [](int radius) {
    return cv::getStructuringElement(cv::MORPH_ELLIPSE, {2 * radius + 1, 2 * radius + 1});
  };
  cv::Mat edges;
  // With a margin, closing does not glue the object to the border.
  cv::copyMakeBorder(slope > least, edges, kClosePx, kClosePx, kClosePx, kClosePx,
                     cv::BORDER_CONSTANT);
  cv::morphologyEx(edges, edges, cv::MORPH_CLOSE, disc(kClosePx));
  cv::Mat filled =
      mask_to_image(largest_filled_region(edges), {{kClosePx, kClosePx}, pixels.size()});
  cv::erode(filled, filled, disc(kPeelPx));
  const cv::Mat is_darker =
      grey <= (background[0] + background[1] + background[2]) / pixels.channels();
  cv::Mat inner;
  cv::erode(filled, inner, disc(kHaloPx));
  return largest_filled_region(inner | (filled & is_darker));
}

// Empty where the mask from `measure_crop` stands.
Mask instrument_mask(const Vignette& vignette, const MeasuredCrop& by_contrast) {
  const cv::Mat& pixels = by_contrast.crop.pixels;
  if (!vignette.mask.empty()) return mask_from_image(vignette.mask);
  if (Mask blobs = vignette.is_ifcb ? ifcb_outline(pixels) : Mask(); !blobs.empty()) return blobs;
  if (vignette.is_micrograph) {
    // Where contrast finds most of the object, it places the edge better.
    constexpr double kOpaqueShare = 0.6;
    Mask by_edges = outline_by_edges(pixels, by_contrast.crop.background);
    return area(by_contrast.mask) < kOpaqueShare * area(by_edges) ? by_edges : Mask();
  }
  if (!vignette.threshold || pixels.depth() != CV_8U) return {};
  Mask mask = largest_filled_region(grey_of(pixels) <= *vignette.threshold);
  if (vignette.area_px && std::abs(area(mask) / *vignette.area_px - 1) > 0.25) return {};
  return mask;
}

}  // namespace

int scale_footer_rows(const cv::Mat& pixels) {
  if (pixels.depth() != CV_8U || pixels.rows < kFooterRows + 3 || pixels.cols < 16) return 0;
  const cv::Mat strip = grey_of(pixels.rowRange(pixels.rows - kFooterRows, pixels.rows));
  const int paper = strip.at<std::uint8_t>(kFooterRows - 1, 0);
  if (paper > 20 && paper < 235) return 0;
  const cv::Mat ink = paper > 128 ? strip < 64 : strip > 192;
  const cv::Mat marked = paper > 128 ? strip < 200 : strip > 56;

  // The bar starts near the left edge, is solid ink with a crisp edge, and has its legend above it.
  constexpr int kFirstLegendRow = 10, kFirstBarRow = 23;
  const auto is_bar = [&](const PixelRun& run) {
    const cv::Range columns(run.begin, run.end);
    return run.begin <= 16 && columns.size() >= 8 &&
           cv::countNonZero(marked.row(run.y + 1).colRange(columns)) <= columns.size() / 4 &&
           cv::countNonZero(ink.rowRange(kFirstLegendRow, run.y - 2)) >= 10;
  };
  const cv::Mat bar_rows = ink.rowRange(kFirstBarRow, kFooterRows - 1);
  if (std::ranges::none_of(mask_from_image(bar_rows, {0, kFirstBarRow}), is_bar)) return 0;
  // It starts with blank rows. Older versions make it a few rows lower.
  constexpr int kBlankRows = 4;
  for (int top = 0; top <= 8; ++top) {
    if (cv::countNonZero(marked.rowRange(top, top + kBlankRows)) == 0) return kFooterRows - top;
  }
  return 0;
}

MeasuredVignette measure_vignette(Vignette vignette) {
  cv::Mat pixels = vignette.pixels.empty() ? decode_image(vignette.bytes) : vignette.pixels;
  refuse_huge_crop(pixels);
  if (const int footer = vignette.may_have_footer ? scale_footer_rows(pixels) : 0) {
    pixels = pixels.rowRange(0, pixels.rows - footer).clone();
    vignette.bytes.clear();
  }
  if (vignette.scale > 1 && std::min(pixels.rows, pixels.cols) >= vignette.scale) {
    cv::resize(pixels, pixels, {}, 1 / vignette.scale, 1 / vignette.scale, cv::INTER_AREA);
    vignette.bytes.clear();
  }
  MeasuredVignette measured{measure_crop(pixels)};
  if (Mask mask = instrument_mask(vignette, measured); !mask.empty()) {
    measured.shape = shape_of(mask);
    measured.mask = std::move(mask);
  }
  measured.image = vignette.bytes.empty() ? encode_png(pixels) : std::move(vignette.bytes);
  return measured;
}

}  // namespace fulmar
