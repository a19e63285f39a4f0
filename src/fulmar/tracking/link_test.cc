#include "fulmar/tracking/link.h"

#include <gtest/gtest.h>

#include "fulmar/core/random.h"

namespace fulmar {
namespace {

constexpr double kSidePx = 2000;

std::vector<Shape> scatter(int count, Random& random) {
  std::vector<Shape> shapes(count);
  for (Shape& shape : shapes) {
    shape = {random.uniform(0, kSidePx), random.uniform(0, kSidePx), 28 / random.uniform(0.01, 1)};
  }
  return shapes;
}

TEST(Link, FollowsObjectsInStillAndInFlowingWater) {
  for (const double flow_px : {0, 300}) {
    Random random(1);
    const std::vector<Shape> before = scatter(100, random);
    std::vector<Shape> after = before;
    for (Shape& shape : after) {
      shape.x_px += random.normal(flow_px, 3);
      shape.area_px *= random.normal(1, 0.03);
    }
    int right = 0;
    for (int index = 0; const int link : link_objects(before, after, kSidePx * kSidePx)) {
      right += link == index++ ? 1 : 0;
    }
    EXPECT_GE(right, 97) << flow_px;
  }
}

TEST(Link, SeldomPairsStrangers) {
  for (const int count : {20, 2000}) {
    Random random(2);
    double linked = 0;
    for (int frame = 0; frame < 4000 / count; ++frame) {
      const std::vector<Shape> before = scatter(count, random);
      for (const int link : link_objects(before, scatter(count, random), kSidePx * kSidePx)) {
        linked += link >= 0 ? 1 : 0;
      }
    }
    EXPECT_LT(linked / 4000, count == 20 ? 0.01 : 0.05);
  }
}

}  // namespace
}  // namespace fulmar
