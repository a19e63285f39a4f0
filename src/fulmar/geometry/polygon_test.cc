#include "fulmar/geometry/polygon.h"

#include <opencv2/core.hpp>

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

TEST(Polygon, ARectangleAlongPixelEdgesFillsExactlyItsPixels) {
  const Mask mask = fill_polygons({{{1, 2}, {4, 2}, {4, 4}, {1, 4}}}, {10, 10});
  EXPECT_EQ(mask, (Mask{{2, 1, 4}, {3, 1, 4}}));
}

TEST(Polygon, ACircleFillsItsArea) {
  Polygon circle;
  for (int step = 0; step < 628; ++step) {
    circle.emplace_back(60.3 + 50 * std::cos(step * 0.01), 60.7 + 50 * std::sin(step * 0.01));
  }
  EXPECT_NEAR(area(fill_polygons({circle}, {200, 200})), 7854, 15);
}

TEST(Polygon, RingsAreUnitedAndCutToTheImage) {
  const Polygon left{{-5, 0}, {3, 0}, {3, 1}, {-5, 1}};
  const Polygon right{{2, -1e9}, {1e9, -1e9}, {1e9, 1}, {2, 1}};
  EXPECT_EQ(fill_polygons({left, right}, {6, 6}), (Mask{{0, 0, 6}}));
}

TEST(Polygon, TheJoinedOutlinesOfAnyMaskFillToThatMask) {
  for (int seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const double share = random.uniform();
    cv::Mat1b image(1 + random.below(14), 1 + random.below(14));
    for (std::uint8_t& pixel : image) pixel = random.chance(share) ? 255 : 0;
    const Mask mask = mask_from_image(image);
    const std::vector<Polygon> rings = trace_outlines(mask);
    ASSERT_EQ(fill_polygons({join_rings(rings)}, image.size()), mask) << seed;
    ASSERT_EQ(bounds(rings), to_box(bounds(mask))) << seed;
  }
}

}  // namespace
}  // namespace fulmar
