#include "fulmar/traits/descriptors/descriptors.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/segment.h"
#include "fulmar/imaging/still/main_object.h"
#include "fulmar/traits/descriptors/families.h"

namespace fulmar {
namespace {

constexpr int kMarginPx = 6;
constexpr double kLongestSidePx = 512;  // Larger objects are shrunk, so that time is bounded.

// In the order of kDescriptorFamilies.
constexpr std::array kDescribers = {describe_shape,   describe_hu,        describe_zernike,
                                    describe_fourier, describe_intensity, describe_hog,
                                    describe_lbp,     describe_haralick,  describe_colour};

Crop without_lighting(Crop crop, const cv::Mat1b& inside) {
  if (crop.background == cv::Scalar()) {
    crop.background = rim_colour(crop.pixels);
    const double field = (crop.background[0] + crop.background[1] + crop.background[2]) / 3;
    const double object = cv::sum(cv::mean(crop.pixels, inside))[0] / crop.pixels.channels();
    crop.dark_field = object > 1.5 * field;
  }
  return {flat_fielded(crop), {}, cv::Scalar::all(crop.dark_field ? 0 : 255), crop.dark_field};
}

Specimen prepare(Crop crop, const Mask& mask) {
  const cv::Rect window =
      widened(bounds(mask), kMarginPx) & cv::Rect(crop.origin, crop.pixels.size());
  Specimen specimen{.inside = mask_to_image(mask, window)};
  crop.pixels = crop.pixels(window - crop.origin);
  specimen.crop = without_lighting(crop, specimen.inside);
  cv::Mat& pixels = specimen.crop.pixels;
  if (const double shrink = std::max(window.width, window.height) / kLongestSidePx; shrink > 1) {
    const cv::Size size(cvCeil(window.width / shrink), cvCeil(window.height / shrink));
    cv::resize(pixels, pixels, size, 0, 0, cv::INTER_AREA);
    cv::resize(specimen.inside, specimen.inside, size, 0, 0, cv::INTER_AREA);
    specimen.inside = specimen.inside >= cv::norm(specimen.inside, cv::NORM_INF) / 2;
    specimen.shrink = shrink;
  }
  if (pixels.channels() == 3) {
    cv::cvtColor(pixels, specimen.grey, cv::COLOR_RGB2GRAY);
  } else {
    specimen.grey = pixels.clone();
  }
  const bool dark_field = specimen.crop.dark_field;
  specimen.grey.convertTo(specimen.contrast, CV_32F, (dark_field ? 1 : -1) / 255.0,
                          dark_field ? 0 : 1);
  specimen.contrast = cv::max(specimen.contrast, 0);
  specimen.mask = mask_from_image(specimen.inside);
  specimen.shape = shape_of(specimen.mask);

  const double angle = specimen.shape.angle_deg * kDegree;
  specimen.along = {std::cos(angle), std::sin(angle)};
  specimen.across = {-specimen.along.y, specimen.along.x};
  for (cv::Point2d* axis : {&specimen.along, &specimen.across}) {
    double skew = 0;
    specimen.for_each_pixel([&](int x, int y) {
      const double offset = specimen.from_centre(x, y).dot(*axis);
      skew += offset * offset * offset * (specimen.contrast(y, x) + 0.01);
    });
    if (skew < 0) *axis = -*axis;
  }
  return specimen;
}

DescriptorList describe(const Specimen& specimen, std::span<const std::string> families,
                        bool keeps_names) {
  DescriptorList list{keeps_names};
  for (std::size_t family = 0; family < kDescribers.size(); ++family) {
    if (std::ranges::count(families, kDescriptorFamilies[family]) > 0)
      kDescribers[family](specimen, list);
  }
  return list;
}

Mask all_of(cv::Size size) { return mask_from_image(cv::Mat1b(size, 255)); }

}  // namespace

std::vector<std::string> parse_descriptor_families(std::span<const std::string> words) {
  std::vector<std::string> families;
  for (const std::string& word : words) {
    for (const std::string_view part : split(word, ',')) {
      const std::string name = to_lower(part) == "color" ? "colour" : to_lower(part);
      if (std::ranges::count(kDescriptorFamilies, name) == 0) {
        throw UsageError("the families of descriptors are {}, and not {}",
                         fmt::join(kDescriptorFamilies, ", "), part);
      }
      families.push_back(name);
    }
  }
  return families.empty() ? kDescriptorFamilies : families;
}

std::vector<std::string> descriptor_names(std::span<const std::string> families) {
  return describe(prepare({cv::Mat1b(1, 1, 255)}, all_of({1, 1})), families, true).names;
}

std::vector<float> describe_object(const Crop& crop, const Mask& mask,
                                   std::span<const std::string> families) {
  return describe(prepare(crop, mask), families, false).values;
}

DescribedPicture describe_picture(const cv::Mat& picture, std::span<const std::string> families) {
  const Mask mask = main_object(picture);
  return {describe_object({picture}, mask.empty() ? all_of(picture.size()) : mask, families),
          mask.empty() ? cv::Rect() : bounds(mask)};
}

}  // namespace fulmar
