#include "fulmar/imaging/usable_area.h"

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

namespace fulmar {
namespace {

// The weight is right if, summed over every place where a box can lie, it gives the usable area.
void expect_unbiased(const UsableArea& usable, cv::Size box, double tolerance) {
  double sum = 0;
  const cv::Rect region = usable.region();
  for (int y = region.y; y + box.height <= region.br().y; ++y) {
    for (int x = region.x; x + box.width <= region.br().x; ++x) {
      if (!usable.touches_border({{x, y}, box})) sum += usable.border_weight(box);
    }
  }
  EXPECT_NEAR(sum / usable.area_px(), 1, tolerance) << box;
}

TEST(UsableArea, BorderWeightIsExactForARectangle) {
  const UsableArea usable({10, 20, 301, 203}, cv::Mat_<std::uint8_t>(26, 38, 255));
  EXPECT_EQ(usable.area_px(), 301 * 203);
  for (const cv::Size box : {cv::Size(1, 1), {13, 50}, {200, 200}})
    expect_unbiased(usable, box, 1e-9);
}

TEST(UsableArea, BorderWeightIsUnbiasedForARoundApertureWithAStrip) {
  cv::Mat_<std::uint8_t> cells(50, 60, std::uint8_t{0});
  cv::circle(cells, {30, 25}, 27, 255, cv::FILLED);
  cells.colRange(12, 16) = 0;
  const UsableArea usable({0, 0, 480, 400}, cells);
  EXPECT_EQ(usable.area_px(), 64 * cv::countNonZero(cells));
  for (const cv::Size box : {cv::Size(6, 6), {17, 43}, {100, 30}})
    expect_unbiased(usable, box, 1e-9);
}

}  // namespace
}  // namespace fulmar
