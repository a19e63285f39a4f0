// Each kernel against plain arithmetic, on every instruction set that this processor has.

#include "fulmar/imaging/kernels.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <vector>

namespace fulmar {
namespace {

void on_every_target(const std::function<void(std::mt19937&, std::size_t count)>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    std::mt19937 random(1);
    for (const std::size_t count : {1, 7, 16, 31, 32, 33, 64, 100, 2448}) check(random, count);
  }
  hwy::SetSupportedTargetsForTest(0);
}

template <class Channel>
void check_levels(std::mt19937& random, std::size_t count, int channels) {
  std::vector<Channel> pixels(count * channels);
  for (Channel& value : pixels) value = random();
  std::vector<Level> levels(count);
  to_levels({pixels.data(), count, channels == 3, sizeof(Channel) == 2}, levels.data());
  const bool deep = sizeof(Channel) == 2;
  for (std::size_t at = 0; at < count; ++at) {
    double mean = 0;
    for (int channel = 0; channel < channels; ++channel) mean += pixels[at * channels + channel];
    mean /= channels;
    ASSERT_NEAR(levels[at], mean * (deep ? kLevelsPer16BitStep : kLevelsPer8BitStep),
                deep ? 1 : 1e-6);
  }
}

TEST(Kernels, LevelsAreTheScaledMeanOfTheChannels) {
  on_every_target([](std::mt19937& random, std::size_t count) {
    for (const int channels : {1, 3}) {
      check_levels<std::uint8_t>(random, count, channels);
      check_levels<std::uint16_t>(random, count, channels);
    }
  });
}

TEST(Kernels, RunsCoverExactlyThePixelsBeyondTheMargin) {
  on_every_target([](std::mt19937& random, std::size_t count) {
    for (const bool bright : {false, true}) {
      const ForegroundRule rule{1.1, {.floor = 900, .offset = 300, .slope = 0.04}, bright};
      std::vector<std::uint8_t> pixels(count);
      std::vector<Level> background(count);
      for (auto& pixel : pixels) pixel = random();
      for (auto& level : background) level = random() % 10 == 0 ? 0 : random() % 45000;
      std::vector<int> edges(count + 1);
      edges.resize(find_runs({pixels.data(), count}, background.data(), rule, edges.data()));
      ASSERT_EQ(edges.size() % 2, 0U);
      for (std::size_t at = 0; at < count; ++at) {
        const double expected = rule.gain * background[at];
        const double beyond = (bright ? 1 : -1) * (pixels[at] * kLevelsPer8BitStep - expected) -
                              rule.margin.at(expected);
        if (std::abs(beyond) < 5) continue;  // Within the rounding of 16-bit arithmetic.
        const auto passed = std::ranges::upper_bound(edges, static_cast<int>(at)) - edges.begin();
        ASSERT_EQ(passed % 2 == 1, beyond > 0 && background[at] != 0) << at << " of " << count;
      }
    }
  });
}

TEST(Kernels, ContrastIsTheShareOfLightStopped) {
  on_every_target([](std::mt19937& random, std::size_t count) {
    std::vector<Level> levels(count);
    std::vector<Level> background(count);
    for (auto& level : levels) level = random() % 40000;
    for (auto& level : background) level = random() % 5 == 0 ? 0 : 20000 + random() % 20000;
    std::vector<float> contrast(count);
    to_contrast(levels.data(), background.data(), count, {.gain = 0.9}, contrast.data());
    for (std::size_t at = 0; at < count; ++at) {
      const double expected = background[at] == 0 ? 0 : 1 - levels[at] / (0.9 * background[at]);
      ASSERT_NEAR(contrast[at], expected, 1e-5);
    }
  });
}

TEST(Kernels, ExcessIsOfTheValuesFromTheFloorUp) {
  on_every_target([](std::mt19937& random, std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random() % 100) - 20;
    values[0] = 80;
    Excess expected{.highest = 80};
    for (const float value : values) {
      expected.sum += value >= -5 ? value : 0;
      expected.count += value >= -5 ? 1 : 0;
    }
    const Excess found = excess_over(values.data(), count, -5);
    EXPECT_EQ(std::tie(found.sum, found.highest, found.count),
              std::tie(expected.sum, expected.highest, expected.count));
  });
}

TEST(Kernels, BackgroundIsTheMeanOfTheClearKeyframesHoweverFew) {
  on_every_target([](std::mt19937& random, std::size_t count) {
    for (const bool bright : {false, true}) {
      std::vector<std::vector<Level>> keyframes(kKeyframeCount, std::vector<Level>(count));
      std::vector<double> clear_mean(count);
      for (std::size_t at = 0; at < count; ++at) {
        const std::size_t clear = 1 + random() % kKeyframeCount;
        std::array<Level, kKeyframeCount> seen{};
        for (std::size_t key = 0; key < kKeyframeCount; ++key) {
          seen[key] = (key < clear ? 20000 : bright ? 40000 : 5000) + random() % 400;
          if (key < clear) clear_mean[at] += static_cast<double>(seen[key]) / clear;
        }
        std::ranges::shuffle(seen, random);
        for (std::size_t key = 0; key < kKeyframeCount; ++key) keyframes[key][at] = seen[key];
      }
      std::array<const Level*, kKeyframeCount> rows{};
      std::ranges::transform(keyframes, rows.begin(), [](auto& row) { return row.data(); });
      CombineRule rule{.tolerance = {.floor = 500}, .bright_objects = bright};
      rule.gains.fill(1);
      const std::vector<Level> smooth(count, 20200);
      std::vector<Level> background(count);
      combine_keyframes(rows, smooth.data(), count, rule, background.data());
      for (std::size_t at = 0; at < count; ++at) ASSERT_NEAR(background[at], clear_mean[at], 2);
    }
  });
}

}  // namespace
}  // namespace fulmar
