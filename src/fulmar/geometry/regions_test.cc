#include "fulmar/geometry/regions.h"

#include <opencv2/imgproc.hpp>

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

cv::Mat_<std::uint8_t> random_blots(int seed) {
  Random random(seed);
  cv::Mat_<std::uint8_t> image(1 + random.below(30), 1 + random.below(30));
  const double density = random.uniform(0.2, 0.8);
  for (std::uint8_t& pixel : image) pixel = random.chance(density) ? 255 : 0;
  return image;
}

TEST(Regions, AgreeWithOpenCv) {
  for (int seed = 0; seed < 300; ++seed) {
    const auto image = random_blots(seed);
    for (const int connectivity : {4, 8}) {
      cv::Mat_<int> labels;
      const int count = cv::connectedComponents(image, labels, connectivity) - 1;
      const auto regions = connected_regions(mask_from_image(image), {connectivity == 8});
      ASSERT_EQ(std::ssize(regions), count);
      for (const Mask& region : regions) {
        ASSERT_EQ(region, mask_from_image(labels == labels(region[0].y, region[0].begin)));
      }
    }
  }
}

TEST(Regions, HolesAreWhatAFloodFromOutsideCannotReach) {
  for (int seed = 0; seed < 300; ++seed) {
    cv::Mat flooded;
    cv::copyMakeBorder(random_blots(seed), flooded, 1, 1, 1, 1, cv::BORDER_CONSTANT);
    const Mask mask = mask_from_image(flooded);
    cv::floodFill(flooded, {0, 0}, 1);
    ASSERT_EQ(fill_holes(mask), mask_from_image(flooded != 1));
  }
}

TEST(Mask, OverlapAndMomentsAgreeWithPixels) {
  for (int seed = 0; seed < 200; ++seed) {
    const Mask one = mask_from_image(random_blots(seed), {3, 5});
    const Mask other = mask_from_image(random_blots(seed + 1000));
    if (one.empty()) continue;
    const cv::Mat a = mask_to_image(one, {0, 0, 40, 40});
    const cv::Mat b = mask_to_image(other, {0, 0, 40, 40});
    EXPECT_DOUBLE_EQ(overlap(one, other), 1.0 * cv::countNonZero(a & b) / cv::countNonZero(a | b));
    EXPECT_EQ(bounds(one), cv::boundingRect(a));
    const cv::Moments moments = cv::moments(a, true);
    const Shape shape = shape_of(one);
    EXPECT_NEAR(shape.x_px, moments.m10 / moments.m00, 1e-9);
    EXPECT_NEAR(shape.major_px * shape.major_px + shape.minor_px * shape.minor_px,
                16 * (moments.mu20 + moments.mu02) / moments.m00, 1e-6);
  }
}

TEST(Mask, SurvivesEncodingAndRefusesDamage) {
  const Mask mask = mask_from_image(random_blots(3), {20000, 300});
  EXPECT_EQ(decode_mask(encode_mask(mask)), mask);
  testing::fuzz({encode_mask(mask)}, 2000, [](const std::string& bytes) {
    for (const PixelRun& run : decode_mask(bytes)) ASSERT_LE(run.begin, run.end);
  });
}

}  // namespace
}  // namespace fulmar
