#include "fulmar/ocean/current_estimator.h"

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

constexpr UnixTime kStart = 1.7e9;

// A steady flow, a tide, shear and a chessboard of eddies.
Velocity true_current(LocalPoint at, double depth_m, UnixTime time) {
  const double x = at.east_m / 450;
  const double y = at.north_m / 450;
  const double tide = (time - kStart) / 7116 + 1;
  return {0.08 + 0.06 * std::cos(tide) + 0.001 * depth_m + 0.04 * std::sin(x) * std::cos(y),
          -0.05 + 0.03 * std::sin(tide) - 0.04 * std::cos(x) * std::sin(y)};
}

// Circles of 2 km with yo-yos, a noisy DVL with outliers, and a fix every 20 minutes.
struct Survey {
  void run(CurrentEstimator& estimator, int seconds, bool bottom_lock, bool fixes) {
    for (int i = 0; i < seconds; ++i, ++elapsed_s) {
      const Velocity current = true_current(position, depth_m(), time());
      const Velocity swim{1.5 * std::cos(elapsed_s / 700.0), 1.5 * std::sin(elapsed_s / 700.0)};
      const Velocity ground{swim.east_m_s + current.east_m_s, swim.north_m_s + current.north_m_s};
      if (fixes && elapsed_s % 1200 == 0) estimator.add(SurfaceFix{time(), position});
      DvlReading reading{time(), position, depth_m()};
      const double sd = random.chance(0.02) ? 2 : 0.03;
      if (random.chance(0.85)) {
        reading.through_water = {random.normal(swim.east_m_s, sd),
                                 random.normal(swim.north_m_s, sd)};
      }
      if (bottom_lock) reading.over_ground = ground;
      estimator.add(reading);
      position.east_m += ground.east_m_s;
      position.north_m += ground.north_m_s;
    }
  }
  [[nodiscard]] UnixTime time() const { return kStart + elapsed_s; }
  [[nodiscard]] double depth_m() const { return std::abs(elapsed_s % 240 - 120) / 3.0; }

  Random random{1};
  LocalPoint position;
  int elapsed_s = 0;
};

double error_m_s(const CurrentEstimator& estimator, LocalPoint at, double depth_m, UnixTime time) {
  const Velocity truth = true_current(at, depth_m, time);
  const Velocity found = estimator.velocity_at(at, depth_m, time);
  return std::hypot(found.east_m_s - truth.east_m_s, found.north_m_s - truth.north_m_s);
}

TEST(CurrentEstimator, FindsShearDespiteOutliersAndGrowsUnsureAwayFromTheData) {
  CurrentEstimator estimator;
  Survey survey;
  survey.run(estimator, 7200, true, false);
  for (const double depth_m : {2, 20, 38}) {
    EXPECT_LT(error_m_s(estimator, survey.position, depth_m, survey.time()), 0.02) << depth_m;
  }
  const double here = estimator.at(survey.position, 20, survey.time()).sd_m_s;
  EXPECT_LT(here, 0.01);
  EXPECT_GT(estimator.at({9000, 0}, 20, survey.time()).sd_m_s, 0.03);
  EXPECT_GT(estimator.at(survey.position, 300, survey.time()).sd_m_s, 0.03);
  EXPECT_GT(estimator.at(survey.position, 20, survey.time() + 6 * 3600).sd_m_s, 0.05);
}

TEST(CurrentEstimator, ForecastsDriftWithinItsOwnSpread) {
  CurrentEstimator estimator;
  Survey survey;
  survey.run(estimator, 3 * 3600, true, true);
  LocalPoint truth = survey.position;
  for (int second = 0; second < 3600; ++second) {
    const Velocity current = true_current(truth, 10, survey.time() + second);
    truth = {truth.east_m + current.east_m_s, truth.north_m + current.north_m_s};
  }
  const auto [found, sd_m] =
      estimator.carry(survey.position, 10, survey.time(), survey.time() + 3600);
  EXPECT_LT(std::hypot(found.east_m - truth.east_m, found.north_m - truth.north_m), 2 * sd_m);
  EXPECT_LT(sd_m, 100);
}

TEST(CurrentEstimator, WithoutBottomLockNeedsFixes) {
  CurrentEstimator blind;
  Survey().run(blind, 3600, false, false);
  EXPECT_FALSE(blind.known());
  EXPECT_GT(blind.at({}, 10, kStart).sd_m_s, 0.15);

  CurrentEstimator estimator;
  Survey survey;
  survey.run(estimator, 7201, false, true);
  ASSERT_TRUE(estimator.known());
  const double sd_m_s = estimator.at(survey.position, 20, survey.time()).sd_m_s;
  EXPECT_LT(sd_m_s, 0.045);
  EXPECT_LT(error_m_s(estimator, survey.position, 20, survey.time()), 2 * sd_m_s);
}

TEST(CurrentEstimator, GoesOnFromASavedStateBitForBit) {
  CurrentEstimator first;
  Survey survey;
  survey.run(first, 1010, true, true);
  CurrentEstimator second;
  second.restore(first.save());
  Survey(survey).run(first, 500, true, true);
  survey.run(second, 500, true, true);
  EXPECT_TRUE(first.save() == second.save());
  EXPECT_CONTAINS(testing::error_of([&] { second.restore(std::vector<double>(9)); }), "size");
}

}  // namespace
}  // namespace fulmar
