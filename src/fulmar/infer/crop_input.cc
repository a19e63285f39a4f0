#include "fulmar/infer/crop_input.h"

#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "fulmar/core/ranks.h"
#include "fulmar/infer/micrograph_input.h"

namespace fulmar {
namespace {

// Bilinear sampling skips pixels when the object is much longer than the input.
constexpr double kMostPixelsPerInputPixel = 1.5;
// Larger crops are shrunk before the object is looked for, which bounds time and memory.
constexpr double kMostCropSidesPerInputSide = 6;

struct Background {
  double level = 0;
  double noise = 0;
};

double quartile(std::vector<std::uint8_t>& values, int which) {
  return value_at_rank(values, std::ssize(values) * which / 4);
}

Background border_background(const cv::Mat& image, int channel = 0) {
  std::vector<std::uint8_t> border;
  border.reserve(2 * (image.rows + image.cols));
  const auto take = [&](int y, int x) { border.push_back(image.ptr(y, x)[channel]); };
  for (int x = 0; x < image.cols; ++x) take(0, x), take(image.rows - 1, x);
  for (int y = 0; y < image.rows; ++y) take(y, 0), take(y, image.cols - 1);
  const double level = quartile(border, 2);
  for (std::uint8_t& value : border) value = std::abs(value - level);
  // Not the median deviation: a white background clips half of its noise to nothing.
  return {level, 1.2 * quartile(border, 3)};
}

cv::Mat with_channels(const cv::Mat& image, int channels) {
  if (image.channels() == channels) return image;
  cv::Mat converted;
  cv::cvtColor(image, converted, channels == 1 ? cv::COLOR_RGB2GRAY : cv::COLOR_GRAY2RGB);
  return converted;
}

// Position and weight of the pixels that stand out. The weight soon levels off, so that a
// transparent body counts beside a dark gut.
std::vector<cv::Point3f> object_pixels(const cv::Mat& grey, const Background& background) {
  double darkest = 0;
  double brightest = 0;
  cv::minMaxLoc(grey, &darkest, &brightest);
  const double peak = std::max(background.level - darkest, brightest - background.level);
  const double floor = std::clamp(3 * background.noise, 0.08 * peak, 0.35 * peak);
  std::array<float, 256> weights{};
  for (int value = 0; value < 256; ++value) {
    weights[value] = std::clamp(std::abs(value - background.level) - floor, 0.0, 0.3 * peak);
  }
  std::vector<cv::Point3f> pixels(grey.total());
  std::size_t count = 0;
  for (int y = 0; y < grey.rows; ++y) {
    const std::uint8_t* row = grey.ptr(y);
    for (int x = 0; x < grey.cols; ++x) {
      pixels[count] = cv::Point3f(x, y, weights[row[x]]);
      count += weights[row[x]] > 0 ? 1 : 0;
    }
  }
  pixels.resize(count);
  return pixels;
}

// The stretch along `axis` that holds all but 1% of the weight at each end, which leaves out
// specks.
std::pair<double, double> middle_and_extent(const std::vector<cv::Point3f>& pixels,
                                            cv::Point2f axis, int reach_px) {
  std::vector<float> weight_up_to(2 * reach_px + 1);
  for (const cv::Point3f& pixel : pixels) {
    weight_up_to[cvRound(pixel.x * axis.x + pixel.y * axis.y) + reach_px] += pixel.z;
  }
  std::partial_sum(weight_up_to.begin(), weight_up_to.end(), weight_up_to.begin());
  const auto quantile = [&](float share) {
    const float wanted = share * weight_up_to.back();
    const auto bin = std::ranges::lower_bound(weight_up_to, wanted);
    return (bin - weight_up_to.begin()) - reach_px + 0.5 - (*bin - wanted) / (*bin - *(bin - 1));
  };
  const double first = quantile(0.01F);
  const double last = quantile(0.99F);
  return {(first + last) / 2, last - first + 2};
}

Pose principal_pose(const std::vector<cv::Point3f>& pixels, cv::Size size) {
  double mass = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  for (const cv::Point3d pixel : pixels) {
    mass += pixel.z;
    x += pixel.z * pixel.x;
    y += pixel.z * pixel.y;
    xx += pixel.z * pixel.x * pixel.x;
    xy += pixel.z * pixel.x * pixel.y;
    yy += pixel.z * pixel.y * pixel.y;
  }
  const double angle = std::atan2(2 * (xy - x * y / mass), xx - yy - (x * x - y * y) / mass) / 2;
  const cv::Point2d along(std::cos(angle), std::sin(angle));
  const cv::Point2d across(-along.y, along.x);
  const auto [u, length] = middle_and_extent(pixels, along, size.width + size.height);
  const auto [v, width] = middle_and_extent(pixels, across, size.width + size.height);
  return {u * along + v * across, angle, length, width};
}

void shrink_by(Subject& subject, double factor) {
  if (factor <= 1) return;
  // Padding first leaves even a one-pixel sliver a row to shrink to.
  const int padding =
      std::min(subject.pixels.rows, subject.pixels.cols) < factor ? cvCeil(factor) : 0;
  cv::Mat padded = subject.pixels;
  if (padding > 0) {
    cv::copyMakeBorder(subject.pixels, padded, 0, padding, 0, padding,
                       cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  }
  cv::Mat shrunk;
  cv::resize(padded, shrunk, {}, 1 / factor, 1 / factor, cv::INTER_AREA);
  subject.pixels = shrunk;
  subject.shrink *= factor;
  const cv::Point2d half(0.5, 0.5);
  Pose& pose = subject.pose;
  pose = {(pose.centre_px + half) / factor - half, pose.angle_rad, pose.length_px / factor,
          pose.width_px / factor};
}

// Bilinear, in fixed point, straight to contrast: a third of the time of OpenCV's warp and convert.
// `framed` has a rim of background, so that the crop's edge fades into what lies beyond it.
template <int kChannels>
void sample_contrast(const cv::Mat& framed, const cv::Matx23d& map, const Subject& subject,
                     cv::Size size, float* planes) {
  const auto fixed = [](double px) { return std::llround(px * 65536); };
  const std::int64_t step_x = fixed(map(0, 0));
  const std::int64_t step_y = fixed(map(1, 0));
  const std::uint64_t last_column = framed.cols - 1;
  const std::uint64_t last_row = framed.rows - 1;
  const std::size_t stride = framed.step;
  const float gain = subject.contrast_per_level / 65536;
  const cv::Vec4i background = subject.background * 65536;
  std::fill_n(planes, kChannels * size.area(), 0.0F);
  for (int row = 0; row < size.height; ++row) {
    std::int64_t x = fixed(map(0, 1) * row + map(0, 2));
    std::int64_t y = fixed(map(1, 1) * row + map(1, 2));
    for (int column = 0; column < size.width; ++column, ++planes, x += step_x, y += step_y) {
      const std::uint64_t left = x >> 16;
      const std::uint64_t top = y >> 16;
      if (left >= last_column || top >= last_row) continue;
      const auto blend = [](int from, int to, std::int64_t position) -> int {
        return 256 * from + (to - from) * (position >> 8 & 255);
      };
      const std::uint8_t* pixel = framed.data + top * stride + left * kChannels;
      for (int channel = 0; channel < kChannels; ++channel, ++pixel) {
        const int level = blend(blend(pixel[0], pixel[kChannels], x),
                                blend(pixel[stride], pixel[stride + kChannels], x), y);
        planes[channel * size.area()] = gain * (level - background[channel]);
      }
    }
  }
}

}  // namespace

Subject find_subject(const cv::Mat& crop, const CropFormat& format) {
  if (is_for_micrographs(format)) {
    Subject whole = micrograph_subject(with_channels(crop, format.channels));
    shrink_by(whole, whole.pose.length_px / (kMostPixelsPerInputPixel * format.width_px));
    return whole;
  }
  Subject subject{.pixels = with_channels(crop, format.channels)};
  subject.pose = {
      {(crop.cols - 1) / 2.0, (crop.rows - 1) / 2.0}, 0, 1.0 * crop.cols, 1.0 * crop.rows};
  shrink_by(subject, std::ceil(std::max(crop.rows, crop.cols) /
                               (kMostCropSidesPerInputSide * format.width_px)));

  const cv::Mat grey = with_channels(subject.pixels, 1);
  const Background background = border_background(grey);
  for (int channel = 0; channel < format.channels; ++channel) {
    subject.background[channel] =
        format.channels == 1 ? background.level : border_background(subject.pixels, channel).level;
  }
  const bool dark_field = background.level < 128 && cv::mean(grey)[0] >= background.level;
  subject.contrast_per_level = 1 / (dark_field ? 255 - background.level : -background.level);

  if (format.aligned) {
    const std::vector<cv::Point3f> pixels = object_pixels(grey, background);
    if (!pixels.empty()) subject.pose = principal_pose(pixels, grey.size());
  }
  const double longest_px = std::max(subject.pose.length_px, subject.pose.width_px);
  shrink_by(subject, longest_px / (kMostPixelsPerInputPixel * format.width_px));
  return subject;
}

void draw_subject(const Subject& subject, const CropFormat& format, std::span<float> planes,
                  const cv::Matx23d& warp) {
  const Pose& pose = subject.pose;
  const cv::Vec2d filling(pose.length_px / format.width_px, pose.width_px / format.height_px);
  const double fitting = std::max(filling[0], filling[1]);
  const auto step = [&](int axis) {
    return format.margin * fitting * std::pow(filling[axis] / fitting, format.stretch);
  };
  const double cos = std::cos(pose.angle_rad);
  const double sin = std::sin(pose.angle_rad);
  const cv::Matx33d centring(1, 0, (1 - format.width_px) / 2.0, 0, 1, (1 - format.height_px) / 2.0,
                             0, 0, 1);
  const cv::Matx22d placing(cos * step(0), -sin * step(1), sin * step(0), cos * step(1));
  const cv::Matx23d input_to_crop =
      placing * warp * centring + cv::Matx23d(0, 0, pose.centre_px.x, 0, 0, pose.centre_px.y);

  cv::Mat framed;
  cv::copyMakeBorder(subject.pixels, framed, 1, 1, 1, 1, cv::BORDER_CONSTANT | cv::BORDER_ISOLATED,
                     subject.background);
  const cv::Matx23d input_to_framed = input_to_crop + cv::Matx23d(0, 0, 1, 0, 0, 1);
  const auto sample = format.channels == 1 ? sample_contrast<1> : sample_contrast<3>;
  sample(framed, input_to_framed, subject, {format.width_px, format.height_px}, planes.data());
}

SizeFeatures size_features(const Subject& subject) {
  const auto feature = [&](double size_px) -> float {
    return std::log(size_px * subject.shrink / 32);
  };
  return {feature(subject.pose.length_px), feature(subject.pose.width_px)};
}

bool has_colour(const cv::Mat& crop) {
  constexpr double kLargestTint = 12;
  return crop.channels() == 3 &&
         cv::norm(crop, with_channels(with_channels(crop, 1), 3), cv::NORM_INF) > kLargestTint;
}

}  // namespace fulmar
