#include "fulmar/sim/scene.h"

#include <opencv2/core.hpp>

#include "testing/testing.h"

namespace fulmar {
namespace {

SceneOptions clean() {
  return {.width_px = 320,
          .height_px = 240,
          .mono = true,
          .lighting = "even",
          .flicker = 0,
          .noise = 0,
          .blur_px = 0,
          .dirt = 0,
          .shapes = "discs"};
}

TEST(Scene, AnEllipseStopsTheLightOfItsExactArea) {
  Random random(3);
  for (int round = 0; round < 50; ++round) {
    const SceneObject object{.label = "ellipse",
                             .x_px = random.uniform(),
                             .y_px = random.uniform(),
                             .length_px = random.uniform(4, 200),
                             .aspect = random.uniform(0.3, 1),
                             .angle_rad = random.uniform(0, 7),
                             .opacity = 1};
    const double area = std::numbers::pi / 4 * std::pow(object.length_px, 2) * object.aspect;
    EXPECT_NEAR(cv::sum(draw_silhouette(object).opacity)[0], area, area * 0.001);
  }
}

TEST(Scene, BlurKeepsTheLightThatADiscStops) {
  SceneOptions options = clean();
  options.blur_px = 3;
  const std::vector<SceneObject> disc{{.x_px = 100.3, .y_px = 90.6, .length_px = 30, .opacity = 1}};
  const SceneFrame frame = Scene(options).render(0, disc);
  ASSERT_EQ(frame.truth.size(), 1);
  EXPECT_NEAR(frame.truth[0].esd_px, 30, 1e-9);
  EXPECT_NEAR(cv::sum(200 - frame.image)[0] / 200, frame.truth[0].area_px, 1.5);
}

TEST(Scene, AFrameDependsOnlyOnSeedAndNumber) {
  SceneOptions options{.width_px = 320, .height_px = 240, .lighting = "rig", .linger_frames = 3};
  const Scene scene(options);
  const cv::Mat earlier = scene.render(4).image;
  const cv::Mat image = scene.render(5).image;
  EXPECT_GT(cv::norm(image, earlier), 0);
  EXPECT_EQ(cv::norm(image, Scene(options).render(5).image), 0);
  options.seed = 2;
  EXPECT_GT(cv::norm(image, Scene(options).render(5).image), 0);
}

TEST(Scene, LingeringObjectsKeepTheirDensityAndStayTheirTime) {
  SceneOptions options = clean();
  options.linger_frames = 10;
  options.speed_px = 20;
  const Scene scene(options);
  constexpr int kFrames = 3000;
  double centred = 0;
  std::map<std::int64_t, int> stays;
  for (int frame = 0; frame < kFrames; ++frame) {
    for (const SceneObject& object : scene.populate(frame)) {
      centred += cv::Rect2d(0, 0, 320, 240).contains(cv::Point2d(object.x_px, object.y_px));
      ++stays[object.id];
    }
  }
  EXPECT_NEAR(centred / kFrames, options.objects, 0.04 * options.objects);
  EXPECT_EQ(stays[scene.populate(100).front().id], 10);
}

TEST(Scene, FlagsCutAndTouchingObjects) {
  const std::vector<SceneObject> discs{{.x_px = 3, .y_px = 100},
                                       {.x_px = 100, .y_px = 100},
                                       {.x_px = 115, .y_px = 100},
                                       {.x_px = 200, .y_px = 100},
                                       {.x_px = -30, .y_px = 100}};
  std::string flags;
  for (const TrueSighting& sighting : Scene(clean()).render(0, discs).truth) {
    flags += sighting.touches_border ? 'b' : (sighting.overlaps ? 'o' : '-');
  }
  EXPECT_EQ(flags, "boo-");
}

TEST(Scene, NoiseHasTheStatedSd) {
  SceneOptions options = clean();
  options.noise = 4;
  cv::Scalar mean;
  cv::Scalar sd;
  cv::meanStdDev(Scene(options).render(0, {}).image, mean, sd);
  EXPECT_NEAR(mean[0], 200, 0.1);
  EXPECT_NEAR(sd[0], 4, 0.1);
}

}  // namespace
}  // namespace fulmar
