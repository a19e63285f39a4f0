#include "fulmar/imaging/segment.h"

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "fulmar/imaging/measure_crop.h"

namespace fulmar {
namespace {

struct Disc {
  cv::Point2d centre;
  double diameter = 0;
  double opacity = 0.7;
};

struct Camera {
  double blur_px = 1;
  double noise = 3;
  bool dark_field = false;
  std::vector<Disc> dirt = {{{300, 40}, 12}};

  // Discs are sampled 8 x 8 times a pixel, under a light that falls off and flickers.
  [[nodiscard]] cv::Mat shoot(int number, std::vector<Disc> discs) const {
    cv::Mat_<float> opacity(256, 384, 0.0F);
    discs.insert(discs.end(), dirt.begin(), dirt.end());
    for (const Disc& disc : discs) {
      const cv::Point2d radius(disc.diameter / 2 + 2, disc.diameter / 2 + 2);
      const cv::Rect box =
          cv::Rect(disc.centre - radius, disc.centre + radius) & cv::Rect({}, opacity.size());
      for (int y = 8 * box.y; y < 8 * box.br().y; ++y) {
        for (int x = 8 * box.x; x < 8 * box.br().x; ++x) {
          const cv::Point2d at((x - 3.5) / 8, (y - 3.5) / 8);
          if (cv::norm(at - disc.centre) < disc.diameter / 2)
            opacity(y / 8, x / 8) += disc.opacity / 64;
        }
      }
    }
    if (blur_px > 0) cv::GaussianBlur(opacity, opacity, {}, blur_px);
    cv::RNG random(number + 1);
    const double flash = random.uniform(0.95, 1.05);
    cv::Mat_<std::uint8_t> frame(opacity.size());
    for (int y = 0; y < frame.rows; ++y) {
      for (int x = 0; x < frame.cols; ++x) {
        const double light = flash * (220 - 0.2 * x);
        const double level = dark_field ? 12 + light * opacity(y, x) : light * (1 - opacity(y, x));
        frame(y, x) = cv::saturate_cast<std::uint8_t>(level + random.gaussian(noise));
      }
    }
    return frame;
  }

  [[nodiscard]] Background background(const std::function<std::vector<Disc>(int)>& discs_at =
                                          [](int) { return std::vector<Disc>{}; }) const {
    Keyframes keyframes;
    for (const std::int64_t key : keyframe_positions(0, 1000)) {
      keyframes.push_back(std::make_shared<Keyframe>(shoot(key, discs_at(key)), cv::Rect()));
    }
    return make_background(keyframes, find_polarity(keyframes).bright_objects);
  }
};

TEST(Segment, BlankFramesWithDirtAndFlickerHoldNothing) {
  for (const double noise : {0.0, 0.6, 3.0, 12.0}) {
    const Camera camera{.noise = noise};
    const Background background = camera.background();
    EXPECT_EQ(background.usable.area_px(), 256 * 384);
    for (int number = 1; number < 10; ++number) {
      const SegmentReport report = segment_frame(camera.shoot(number, {}), background);
      EXPECT_EQ(report.status, "ok");
      EXPECT_TRUE(report.objects.empty()) << noise;
      if (noise > 1) {
        EXPECT_NEAR(report.noise / noise, 1.08, 0.15);
      }
    }
  }
}

TEST(Segment, DiametersAreRightUnderBlurInBothPolarities) {
  const std::vector<Disc> discs = {
      {{30.3, 30.6}, 6}, {{80.1, 50.2}, 9.5}, {{150.7, 90.4}, 23, 0.3}, {{280.5, 170.9}, 80}};
  for (const bool dark_field : {false, true}) {
    for (const double blur_px : {0.0, 1.0, 1.7}) {
      const Camera camera{.blur_px = blur_px, .noise = 2, .dark_field = dark_field};
      const auto objects = segment_frame(camera.shoot(5, discs), camera.background()).objects;
      ASSERT_EQ(objects.size(), discs.size());
      for (std::size_t index = 0; index < discs.size(); ++index) {
        const Shape& shape = objects[index].shape;
        EXPECT_NEAR(shape.esd_px(), discs[index].diameter, 0.3) << blur_px << dark_field;
        EXPECT_LT(cv::norm(cv::Point2d(shape.x_px, shape.y_px) - discs[index].centre), 0.3);
      }
    }
  }
}

TEST(Segment, ABlackMarginAndATroughOfLightAreNoObjectsInASingleFrame) {
  cv::Mat_<std::uint8_t> frame(640, 800);
  for (int y = 0; y < frame.rows; ++y) frame.row(y) = std::clamp(2 * (y - 40), 0, 200);
  for (int x = 250; x < 550; ++x) frame.col(x) *= 0.92 + 0.08 * std::pow((x - 400) / 150.0, 2);
  cv::circle(frame, {150, 300}, 15, 60, cv::FILLED);
  const Background background =
      make_background({std::make_shared<Keyframe>(frame, cv::Rect())}, false);
  EXPECT_NEAR(background.usable.area_px(), 800 * (640 - 65), 800 * kCellPx);
  auto objects = segment_frame(frame, background).objects;
  std::erase_if(objects, [](const FoundObject& object) { return object.weight == 0; });
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_NEAR(objects[0].shape.esd_px(), 30, 1);
}

TEST(Segment, ASlowDiscStaysOutOfTheBackground) {
  // The last two never move their own length.
  for (const auto [speed, diameter] : {std::pair(0.4, 30.0), {0.2, 30.0}, {0.5, 110.0}}) {
    const Camera camera;
    const auto slow = [&](int number) {
      return std::vector<Disc>{{{100 + speed * number, 128}, diameter}};
    };
    const Background background = camera.background(slow);
    EXPECT_EQ(background.usable.area_px(), 256 * 384);
    for (const int number : {0, 33, 48, 90}) {
      const auto objects = segment_frame(camera.shoot(number, slow(number)), background).objects;
      ASSERT_EQ(objects.size(), 1U);
      EXPECT_NEAR(objects[0].shape.esd_px(), diameter, 0.3) << speed;
    }
  }
}

TEST(Segment, AClearBodyIsNotCutDownToItsDarkGut) {
  const Camera camera{.noise = 1.5};
  const auto objects =
      segment_frame(camera.shoot(1, {{{100, 100}, 60, 0.2}, {{105, 100}, 15, 0.7}}),
                    camera.background())
          .objects;
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_NEAR(objects[0].shape.esd_px(), 60, 0.6);
}

TEST(Segment, DiscsJoinedOnlyByTheirBlurAreTwo) {
  const Camera camera{.blur_px = 2};
  const auto objects =
      segment_frame(camera.shoot(1, {{{100, 100}, 20}, {{125, 100}, 20}}), camera.background())
          .objects;
  ASSERT_EQ(objects.size(), 2U);
  EXPECT_NEAR(objects[0].shape.esd_px(), 20, 0.4);
}

TEST(Segment, DirtThatShakesIsNoObject) {
  const Background background = Camera().background();
  EXPECT_TRUE(
      segment_frame(Camera{.dirt = {{{301.2, 40}, 12}}}.shoot(1, {}), background).objects.empty());
}

TEST(Segment, AnObjectOnTheBorderIsFlaggedAndWeighsNothing) {
  const Camera camera;
  const auto objects =
      segment_frame(camera.shoot(1, {{{3, 100}, 20}}), camera.background()).objects;
  ASSERT_EQ(objects.size(), 1U);
  EXPECT_TRUE(objects[0].touches_border);
  EXPECT_EQ(objects[0].weight, 0);
}

TEST(Segment, SaysWhyAFrameCannotBeUsed) {
  const Camera camera;
  const Background background = camera.background();
  const cv::Mat blank = camera.shoot(1, {});
  EXPECT_EQ(segment_frame(blank.colRange(0, 100), background).status, "wrong_size");
  EXPECT_EQ(segment_frame(blank * 0.1, background).status, "bad_lighting");
  for (const int covered : {140, 230, 330}) {
    for (const double left : {0.2, 0.65}) {
      cv::Mat crowded = blank.clone();
      crowded.colRange(0, covered) *= left;
      EXPECT_EQ(segment_frame(crowded, background).status, "overcrowded") << covered << " " << left;
    }
  }
  const cv::Mat two = camera.shoot(1, {{{50, 50}, 10}, {{150, 150}, 10}});
  EXPECT_EQ(segment_frame(two, background, {.max_objects = 1}).status, "overcrowded");
}

TEST(Background, LiveAndAshoreUseTheSameKeyframesOnceTheWindowIsFull) {
  const Camera camera;
  std::vector<cv::Mat> frames;
  LiveBackground live({}, false);
  std::shared_ptr<const Background> latest;
  for (int number = 0; number < 120; ++number) {
    frames.push_back(number % 16 == 0 ? camera.shoot(number, {}) : frames.back());
    latest = live.next(frames.back());
  }
  Keyframes keyframes;
  for (const std::int64_t key : keyframe_positions(119, 500)) {
    keyframes.push_back(std::make_shared<Keyframe>(frames[key], cv::Rect()));
  }
  EXPECT_EQ(cv::norm(latest->levels, make_background(keyframes, false).levels), 0);
}

TEST(MeasureCrop, FindsTheObjectWhateverItsPolarity) {
  for (const bool dark_field : {false, true}) {
    const cv::Mat frame = Camera{.dark_field = dark_field}.shoot(1, {{{30, 30}, 25}});
    const MeasuredCrop measured = measure_crop(frame({5, 5, 50, 50}));
    EXPECT_EQ(measured.crop.dark_field, dark_field);
    EXPECT_NEAR(measured.shape.value().esd_px(), 25, 0.3);
    EXPECT_FALSE(measure_crop(frame({100, 100, 30, 30})).shape);
  }
}

}  // namespace
}  // namespace fulmar
