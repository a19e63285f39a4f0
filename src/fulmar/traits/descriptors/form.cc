// The families that describe an object's form: shape, Hu, Zernike and Fourier.

#include <algorithm>
#include <complex>
#include <opencv2/imgproc.hpp>

#include "fulmar/traits/descriptors/families.h"
#include "fulmar/traits/measure.h"

namespace fulmar {
namespace {

constexpr int kZernikeDegree = 8;
using Complex = std::complex<double>;

void describe_widths(const Specimen& specimen, DescriptorList& list) {
  constexpr int kStations = 8;
  double first = INFINITY, last = -INFINITY;
  specimen.for_each_pixel([&](int x, int y) {
    const double at = specimen.from_centre(x, y).dot(specimen.along);
    first = std::min(first, at - 0.5);
    last = std::max(last, at + 0.5);
  });
  std::array<double, kStations> pixels{}, contrast{};
  specimen.for_each_pixel([&](int x, int y) {
    const auto station = static_cast<std::size_t>(
        kStations * (specimen.from_centre(x, y).dot(specimen.along) - first) / (last - first));
    ++pixels[station];
    contrast[station] += specimen.contrast(y, x);
  });
  for (int station = 0; station < kStations; ++station) {
    list.add(pixels[station] / specimen.shape.area_px, "shape_area_share_{}", station + 1);
    list.add(contrast[station] / pixels[station], "shape_contrast_{}", station + 1);
  }
}

void add_hu(const cv::Mat1f& weights, std::string_view of, DescriptorList& list) {
  std::array<double, 7> hu{};
  cv::HuMoments(cv::moments(weights), hu.data());
  hu[6] = -hu[6];  // With rows as the first axis, as in scikit-image.
  for (std::size_t index = 0; index < hu.size(); ++index)
    list.add(hu[index], "hu_{}{}", of, index + 1);
}

cv::Mat1f mask_weights(const Specimen& specimen) {
  cv::Mat1f weights(specimen.inside.size(), 0.0F);
  return weights.setTo(1, specimen.inside);
}

// A Zernike polynomial is a sum of terms |z|^2k z^l, so the sums of those over the pixels give
// every moment, and a pixel costs one multiplication for each.
void add_zernike(const Specimen& specimen, const cv::Mat1f& weights, double radius_px,
                 std::string_view of, DescriptorList& list) {
  std::array<std::array<Complex, kZernikeDegree / 2 + 1>, kZernikeDegree + 1> sums{};
  specimen.for_each_pixel([&](int x, int y) {
    const cv::Point2d z = specimen.from_centre(x, y) / radius_px;
    const double square = z.dot(z);
    cv::Point2d power(weights(y, x), 0);
    for (int l = 0; l <= kZernikeDegree; ++l) {
      cv::Point2d term = power;
      for (int k = 0; l + 2 * k <= kZernikeDegree; ++k, term *= square)
        sums[l][k] += Complex(term.x, term.y);
      power = {power.x * z.x - power.y * z.y, power.x * z.y + power.y * z.x};
    }
  });
  const auto factorial = [](int number) { return std::tgamma(number + 1); };
  for (int n = 1; n <= kZernikeDegree; ++n) {
    for (int l = n % 2; l <= n; l += 2) {
      Complex moment;
      const int steps = (n - l) / 2;
      for (int m = 0; m <= steps; ++m) {
        moment +=
            sums[l][steps - m] * ((m % 2 == 0 ? 1 : -1) * factorial(n - m) /
                                  (factorial(m) * factorial(l + steps - m) * factorial(steps - m)));
      }
      // A mask's first moment about its centroid is zero, but for rounding.
      if (n == 1 && of.empty()) continue;
      list.add((n + 1) / std::numbers::pi * std::abs(moment) / sums[0][0].real(), "zernike_{}{}_{}",
               of, n, l);
    }
  }
}

}  // namespace

void describe_shape(const Specimen& specimen, DescriptorList& list) {
  const MeasuredTraits traits = measure_traits(specimen.mask, &specimen.crop);
  const OutlineTraits& outline = traits.outline;
  const Shape& shape = traits.shape;
  const BodyTraits& body = *traits.body;
  using Named = std::pair<const char*, double>;
  for (const auto& [name, length] : {Named{"esd", shape.esd_px()},
                                     {"major", shape.major_px},
                                     {"minor", shape.minor_px},
                                     {"perimeter", outline.perimeter_px},
                                     {"feret_max", outline.feret_max_px},
                                     {"feret_min", outline.feret_min_px},
                                     {"skeleton_length", body.skeleton_length_px},
                                     {"skeleton_width", body.skeleton_width_px},
                                     {"body_length", body.body_length_px},
                                     {"body_width", body.body_width_px}}) {
    list.add(length * specimen.shrink, "shape_{}_px", name);
  }
  for (const auto& [name, ratio] :
       {Named{"axis_ratio", shape.minor_px / shape.major_px},
        {"feret_ratio", outline.feret_min_px / outline.feret_max_px},
        {"ellipse_fill", std::pow(shape.esd_px(), 2) / (shape.major_px * shape.minor_px)},
        {"solidity", outline.solidity},
        {"convexity", outline.convexity},
        {"circularity", outline.circularity},
        {"mirror_symmetry", outline.mirror_symmetry},
        {"half_turn_symmetry", outline.half_turn_symmetry},
        {"pieces", traits.pieces},
        {"holes", traits.holes},
        {"hole_share", traits.hole_area_px / shape.area_px},
        {"extensions", body.extensions},
        {"extension_share", body.extension_area_px / shape.area_px},
        {"extension_reach", body.longest_extension_px / outline.feret_max_px},
        {"body_elongation", body.body_elongation},
        {"straightness", body.straightness}}) {
    list.add(ratio, "shape_{}", name);
  }
  describe_widths(specimen, list);
}

void describe_hu(const Specimen& specimen, DescriptorList& list) {
  const cv::Mat1f weights = mask_weights(specimen);
  add_hu(weights, "", list);
  add_hu(weights.mul(specimen.contrast), "contrast_", list);
}

void describe_zernike(const Specimen& specimen, DescriptorList& list) {
  double radius_px = 0;
  for (const PixelRun& run : specimen.mask) {
    for (const int x : {run.begin, run.end - 1}) {
      radius_px = std::max(radius_px, cv::norm(specimen.from_centre(x, run.y)) + 0.5);
    }
  }
  add_zernike(specimen, mask_weights(specimen), radius_px, "", list);
  add_zernike(specimen, specimen.contrast, radius_px, "contrast_", list);
}

void describe_fourier(const Specimen& specimen, DescriptorList& list) {
  constexpr int kPoints = 256;
  constexpr int kHarmonics = 8;
  std::vector<std::vector<cv::Point>> outlines;
  cv::findContours(specimen.inside, outlines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_NONE);
  const auto& outline = *std::ranges::max_element(outlines, {}, &std::vector<cv::Point>::size);
  const double step_px = cv::arcLength(outline, true) / kPoints;
  std::vector<cv::Point2d> points;
  double walked_px = 0;
  for (std::size_t index = 0; index < outline.size(); ++index) {
    const cv::Point2d from = outline[index],
                      side = cv::Point2d(outline[(index + 1) % outline.size()]) - from;
    const double length_px = cv::norm(side);
    while (points.size() < kPoints && points.size() * step_px < walked_px + length_px) {
      points.push_back(from + side * ((points.size() * step_px - walked_px) / length_px));
    }
    walked_px += length_px;
  }
  points.resize(kPoints);
  cv::dft(points, points);
  // OpenCV goes round an outline against the turn of x + iy, so its harmonics count from the end.
  const auto harmonic = [&](int order) { return cv::norm(points[(kPoints - order) % kPoints]); };
  for (int order = 1; order <= kHarmonics; ++order) {
    list.add(harmonic(-order) / harmonic(1), "fourier_minus_{}", order);
    if (order > 1) list.add(harmonic(order) / harmonic(1), "fourier_{}", order);
  }
}

}  // namespace fulmar
