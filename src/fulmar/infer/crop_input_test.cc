#include "fulmar/infer/crop_input.h"

#include <opencv2/imgproc.hpp>

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

// A dark rod of 60 x 12 px in the middle of a square.
cv::Mat rod(int side_px, double angle_deg, double background = 255) {
  cv::Mat flat(side_px, side_px, CV_8UC1, cv::Scalar(background));
  const cv::Point middle(side_px / 2, side_px / 2);
  flat(cv::Rect(middle - cv::Point(30, 6), cv::Size(60, 12))) = 0.2 * background;
  cv::Mat turned;
  cv::warpAffine(flat, turned, cv::getRotationMatrix2D(middle, -angle_deg, 1), flat.size(),
                 cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  return turned;
}

cv::Mat1f input_of(const cv::Mat& crop, const CropFormat& format = {}) {
  cv::Mat1f planes(format.channels * format.height_px, format.width_px);
  draw_subject(find_subject(crop, format), format, {planes[0], planes.total()});
  return planes;
}

double mean_gap(const cv::Mat& left, const cv::Mat& right) {
  return cv::norm(left, right, cv::NORM_L1) / left.total();
}

TEST(CropInput, FindsThePoseAtAnyAngleAndCropSize) {
  for (const int side_px : {70, 150, 700}) {
    for (const double angle_deg : {-80, -30, 0, 45}) {
      const Subject subject = find_subject(rod(side_px, angle_deg), {});
      EXPECT_NEAR(subject.pose.angle_rad * 180 / std::numbers::pi, angle_deg, 1);
      EXPECT_NEAR(32 * std::exp(size_features(subject)[0]), 60 + 2 * subject.shrink,
                  2 * subject.shrink);
      EXPECT_NEAR(32 * std::exp(size_features(subject)[1]), 12 + 2 * subject.shrink,
                  2 * subject.shrink);
    }
  }
}

TEST(CropInput, MarginLightingNoiseAndPolarityHardlyMatter) {
  const cv::Mat1f plain = input_of(rod(70, 20));
  EXPECT_NEAR(plain(plain.rows / 2, plain.cols / 2), 0.8, 0.01);
  EXPECT_EQ(plain(0, 0), 0);
  EXPECT_LT(mean_gap(plain, input_of(rod(200, 20))), 0.01);
  EXPECT_LT(mean_gap(plain, input_of(rod(70, 20, 90))), 0.01);
  EXPECT_LT(mean_gap(plain, input_of(255 - rod(70, 20))), 1e-6);

  cv::Mat noise(200, 200, CV_32F);
  cv::RNG(1).fill(noise, cv::RNG::NORMAL, 0, 6);
  cv::Mat noisy;
  cv::add(rod(200, 20), noise, noisy, cv::noArray(), CV_8U);
  EXPECT_LT(mean_gap(plain, input_of(noisy)), 0.03);
}

TEST(CropInput, UnalignedColourEqualsOpenCvResizing) {
  cv::Mat crop(40, 24, CV_8UC3, cv::Scalar(200, 200, 200));
  cv::Mat inside = crop(cv::Rect(1, 1, 22, 38));
  cv::RNG(1).fill(inside, cv::RNG::UNIFORM, 0, 200);
  cv::Mat resized;
  crop.convertTo(resized, CV_32F, -1.0 / 200, 1);
  cv::resize(resized, resized, {64, 64});
  std::vector<cv::Mat> channels;
  cv::split(resized, channels);
  cv::Mat expected;
  cv::vconcat(channels, expected);
  const CropFormat format{64, 64, 3, false, 1, 1};
  EXPECT_LT(cv::norm(input_of(crop, format), expected, cv::NORM_INF), 0.01);
}

TEST(CropInput, AnyCropGivesFiniteInput) {
  Random random(1);
  for (int round = 0; round < 400; ++round) {
    const auto side = [&] { return static_cast<int>(std::exp(random.uniform(0, 6.8))); };
    cv::Mat crop(cv::Size{side(), side()}, random.chance(0.5) ? CV_8UC1 : CV_8UC3,
                 cv::Scalar::all(random.chance(0.5) ? 0 : random.below(256)));
    for (auto dots = random.below(4); dots > 0; --dots) {
      crop.data[random.below(crop.total() * crop.channels())] = random.below(256);
    }
    const CropFormat format{.channels = random.chance(0.5) ? 1 : 3, .aligned = random.chance(0.8)};
    EXPECT_TRUE(cv::checkRange(input_of(crop, format), true, nullptr, -200, 200)) << crop.size();
    EXPECT_TRUE(cv::checkRange(size_features(find_subject(crop, format)))) << crop.size();
  }
}

}  // namespace
}  // namespace fulmar
