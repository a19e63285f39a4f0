#include <Eigen/Dense>

#include "fulmar/mapping/count_site.h"
#include "fulmar/mapping/hotspots.h"
#include "fulmar/mapping/local_process.h"
#include "testing/surveys.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::kArctic;
using testing::patch_on;
using testing::YoYoSurvey;

DriftingMap count_map(const MapOptions& options = {}) {
  return {Quantity::kCounts, {"copepod"}, kArctic, options};
}

TEST(CountPosterior, AgreesWithBruteForceIntegration) {
  Random random(1);
  for (int round = 0; round < 200; ++round) {
    const Gaussian prior{random.uniform(-2, 2), random.uniform(0.02, 1)};
    CountEvidence evidence{.volume_l = random.uniform(0.1, 20), .strays = random.uniform(0, 0.1)};
    evidence.count = static_cast<double>(random.poisson(
        evidence.volume_l * std::exp(random.normal(prior.mean, std::sqrt(prior.variance)))));
    double mass = 0;
    double first = 0;
    double second = 0;
    for (int step = -4000; step < 4000; ++step) {
      const double value = step * 0.002;
      const double expected = evidence.volume_l * std::exp(value) + evidence.strays;
      const double density = std::exp(evidence.count * std::log(expected) - expected -
                                      std::lgamma(evidence.count + 1) -
                                      squared(value - prior.mean) / (2 * prior.variance));
      mass += density;
      first += density * value;
      second += density * value * value;
    }
    const Gaussian posterior = count_posterior(evidence, prior);
    EXPECT_NEAR(posterior.mean, first / mass, 0.02);
    EXPECT_NEAR(posterior.variance / (second / mass - squared(first / mass)), 1, 0.08);
  }
}

TEST(CountPosterior, ALowerBoundRaisesButNeverLowers) {
  const CountEvidence crowded{.count = 500, .volume_l = 1, .at_least = true};
  EXPECT_NEAR(count_posterior(crowded, {0, 1}).mean, std::log(500), 0.1);
  EXPECT_NEAR(count_posterior(crowded, {9, 0.1}).mean, 9, 0.01);
}

TEST(LocalProcess, AgreesWithADenseSolutionInDoubles) {
  const Kernel kernel{
      .mean = 0.3, .diffusivity_m2_s = 0.5, .current_sd_m_s = 0.02, .memory_s = 9e4};
  const auto covariance = [&](const FieldPoint& a, const FieldPoint& b) {
    const double across =
        squared(kernel.horizontal_m) + kernel.displacement_variance_m2(a.time - b.time);
    const double down =
        squared(kernel.vertical_m) + squared(kernel.twilight_m * (a.daylight - b.daylight));
    const double broad = squared(kernel.horizontal_m) / across * kernel.vertical_m /
                         std::sqrt(down) *
                         std::exp(-squared(length(a.position - b.position)) / (2 * across) -
                                  squared(a.depth_m - b.depth_m) / (2 * down) -
                                  std::abs(a.time - b.time) / kernel.memory_s);
    return squared(kernel.sd) * std::lerp(broad, std::pow(broad, 4), Kernel::kFineShare);
  };
  Random random(2);
  const auto draw = [&] {
    return FieldPoint{{random.uniform(0, 400), random.uniform(0, 400)},
                      random.uniform(0, 10),
                      1.7e9 + random.uniform(0, 7200),
                      random.uniform(0, 0.3)};
  };
  for (const int count : {1, 8, 37}) {
    std::vector<Measurement> near(count);
    for (Measurement& each : near) each = {draw(), {static_cast<float>(random.normal()), 3}};
    const FieldPoint point = draw();
    Eigen::MatrixXd among(count, count);
    Eigen::VectorXd links(count);
    Eigen::VectorXd values(count);
    for (int row = 0; row < count; ++row) {
      for (int column = 0; column < count; ++column) {
        among(row, column) = covariance(near[row].point, near[column].point);
      }
      among(row, row) += squared(kernel.nugget) + 1.0 / 3;
      links[row] = covariance(near[row].point, point);
      values[row] = near[row].site.value - kernel.mean;
    }
    const Eigen::LLT<Eigen::MatrixXd> solver(among);
    const LocalProcess process(kernel, near);
    EXPECT_NEAR(process.at(point).mean, kernel.mean + links.dot(solver.solve(values)), 1e-3);
    EXPECT_NEAR(process.at(point).variance, squared(kernel.sd) - links.dot(solver.solve(links)),
                1e-3);
    EXPECT_NEAR(
        process.likelihood().value,
        -values.dot(solver.solve(values)) / 2 - solver.matrixLLT().diagonal().array().log().sum(),
        1e-2);
  }
}

TEST(DriftingMap, ResolvesASmallPatchAndFollowsItWithTheWater) {
  YoYoSurvey survey{.spacing_m = 100, .current = {0.06, -0.04}};
  DriftingMap map = count_map();
  const LocalPoint centre{400, 500};
  survey.run(map, 7200, patch_on(1, 20, centre, 12, 100, 2));
  map.fit_fully(0);
  const std::vector<Hotspot> hotspots = find_hotspots(map, 0);
  ASSERT_FALSE(hotspots.empty());
  const Hotspot& best = hotspots.front();
  EXPECT_LT(length(best.position - centre - survey.current * 7200), 50);
  EXPECT_NEAR(best.depth_m, 12, 0.7);
  EXPECT_NEAR(best.radius_m, 100, 30);
  EXPECT_NEAR(best.thickness_m, 2, 0.6);
  EXPECT_NEAR(best.peak_per_l, 20, 6);

  const Hotspot later = forecast(hotspots, map, survey.currents, map.time() + 3600).front();
  EXPECT_LT(length(later.position - centre - survey.current * 10800), 80);
  EXPECT_GT(later.position_sd_m, best.position_sd_m);
  EXPECT_LT(later.expected_per_l(), best.expected_per_l());
}

TEST(DriftingMap, FindsNoHotspotInEvenWater) {
  for (const double per_l : {0.02, 0.5, 300.0}) {
    YoYoSurvey survey;
    DriftingMap map = count_map();
    survey.run(map, 5400, [&](LocalPoint, double) { return per_l; });
    map.fit_fully(0);
    EXPECT_TRUE(find_hotspots(map, 0).empty()) << per_l;
    EXPECT_NEAR(map.at(0, {600, 400}, 15).mean, std::log(per_l), 0.5);
  }
}

TEST(DriftingMap, ZerosAreEvidenceThatFades) {
  YoYoSurvey survey;
  DriftingMap map = count_map();
  survey.run(map, 5400, [](LocalPoint point, double) { return point.east_m < 600 ? 3 : 0; });
  map.fit_fully(0);
  const Gaussian unseen = map.at(0, {1000, 9000}, 15);
  const Gaussian empty = map.at(0, {1000, 400}, 15);
  EXPECT_LT(empty.mean, unseen.mean - 1);
  EXPECT_LT(empty.variance, unseen.variance);
  map.drift_to(map.time() + 48 * 3600, survey.currents);
  EXPECT_NEAR(map.at(0, {1000, 400}, 15).mean, unseen.mean, 0.3);
}

// A sum of many plane waves is a Gaussian field with a squared-exponential covariance.
TEST(DriftingMap, LearnsTheScalesOfAGaussianFieldAndCoversIt) {
  for (const auto [across_m, down_m] : {std::pair(180.0, 8.0), {450.0, 3.0}}) {
    Random random(3);
    std::vector<std::array<double, 4>> waves(60);
    for (auto& wave : waves) {
      wave = {random.normal(0, 1 / across_m), random.normal(0, 1 / across_m),
              random.normal(0, 1 / down_m), random.uniform(0, 6.283)};
    }
    const auto log_per_l = [&](LocalPoint point, double depth_m) {
      double sum = 0;
      for (const auto [east, north, down, phase] : waves) {
        sum += std::cos(dot({east, north}, point) + down * depth_m + phase);
      }
      return 1 + 0.8 * std::sqrt(2.0 / 60) * sum;
    };
    YoYoSurvey survey{.lane_m = 2400, .spacing_m = 300};
    DriftingMap map = count_map();
    survey.run(map, 8000, [&](LocalPoint point, double depth_m) {
      return std::exp(log_per_l(point, depth_m));
    });
    map.fit_fully(0);
    EXPECT_NEAR(map.kernel(0).horizontal_m / across_m, 1, 0.3);
    EXPECT_NEAR(map.kernel(0).vertical_m / down_m, 1, 0.3);
    int covered = 0;
    for (int count = 0; count < 1000; ++count) {
      const LocalPoint point{random.uniform(0, 2400), random.uniform(0, 1200)};
      const double depth_m = random.uniform(0, 30);
      const auto [mean, variance] = map.at(0, point, depth_m);
      covered += squared(mean - log_per_l(point, depth_m)) < 2.706 * variance ? 1 : 0;
    }
    EXPECT_NEAR(covered, 915, 65);
  }
}

TEST(DriftingMap, WeightsMakeUpForFramesShedWhereItIsDense) {
  DriftingMap map = count_map();
  const CurrentEstimator currents;
  for (int frame = 0; frame < 100;
       ++frame) {  // Dense and thin by turns; 4 in 5 dense ones are shed.
    const bool dense = frame % 2 == 0;
    if (dense && frame % 10 != 0) continue;
    const double count = dense ? 90 : 10;
    map.add({1e9 + frame, {}, 10, 1, std::span(&count, 1), dense ? 5.0 : 1.0}, currents);
  }
  map.fit_fully(0);
  EXPECT_NEAR(std::exp(map.at(0, {}, 10).mean), 50, 2);
}

TEST(DriftingMap, DiscountsWhatAnotherClassAddsByMistake) {
  const auto mapped_with = [](double confusion) {
    YoYoSurvey survey;
    DriftingMap map(Quantity::kCounts, {"rare", "common"}, kArctic,
                    {.recall = 0.9, .confusion = confusion});
    const auto common = patch_on(1, 60, {600, 400}, 15, 200, 4);
    while (survey.second < 5400) {
      MapSample sample = survey.next();
      const double others = sample.volume_l * common(sample.position, sample.depth_m);
      const std::array<double, 2> counts{
          static_cast<double>(survey.random.poisson(0.9 * 0.5 * sample.volume_l + 0.1 * others)),
          static_cast<double>(survey.random.poisson(0.9 * others))};
      sample.amounts = counts;
      map.add(sample, survey.currents);
    }
    map.fit_fully(0);
    return std::exp(map.at(0, {600, 400}, 15).mean);
  };
  EXPECT_GT(mapped_with(0), 5);
  EXPECT_NEAR(mapped_with(0.1), 0.5, 0.5);
}

TEST(DriftingMap, AKnownMigrationMovesTheForecastDown) {
  YoYoSurvey survey;  // Midnight at the equator, where the sun is up nine hours later.
  DriftingMap map(Quantity::kCounts, {"copepod"}, {0, 0}, {.migrations = {"Copepod=20"}});
  survey.run(map, 3600, patch_on(1, 20, {600, 300}, 8, 200, 3));
  map.fit_fully(0);
  const auto hotspots =
      forecast(find_hotspots(map, 0), map, survey.currents, map.time() + 8 * 3600);
  ASSERT_FALSE(hotspots.empty());
  EXPECT_NEAR(hotspots.front().depth_m, 28, 1);
}

TEST(DriftingMap, MapsASensorAboutItsProfile) {
  const auto temperature = [](LocalPoint point, double depth_m) {
    return 12 - 0.2 * depth_m + std::sin(point.east_m / 400);
  };
  YoYoSurvey survey;
  DriftingMap map(Quantity::kReadings, {"temperature_c"}, kArctic);
  while (survey.second < 3600) {
    MapSample sample = survey.next();
    const double value = survey.random.normal(temperature(sample.position, sample.depth_m), 0.02);
    map.add({sample.time, sample.position, sample.depth_m, 1, std::span(&value, 1)},
            survey.currents);
  }
  map.fit_fully(0);
  EXPECT_NEAR(map.at(0, {1000, 370}, 22).mean, temperature({1000, 370}, 22), 0.1);
  EXPECT_NEAR(map.at(0, {9000, 0}, 5).mean - map.at(0, {9000, 0}, 25).mean, 4, 0.3);
}

TEST(DriftingMap, KeepsNoMoreCellsThanAllowed) {
  YoYoSurvey survey;
  DriftingMap map = count_map({.max_cells = 200});
  for (int minute = 0; minute < 60; ++minute) {
    survey.run(map, 60, [](LocalPoint, double) { return 2; });
    map.fit(0);
    ASSERT_LE(map.cells().size(), 200);
  }
  EXPECT_GT(map.dropped_cells(), 300);
  EXPECT_NEAR(map.at(0, map.cells().all().back().position, 15).mean, std::log(2), 0.3);
}

TEST(NumbersByClass, NamesTheClassesThatExist) {
  EXPECT_EQ(numbers_by_class({"B = 2.5", "a"}, {"a", "b", "c"}, "label"),
            (std::vector{1.0, 2.5, 0.0}));
  EXPECT_CONTAINS(testing::error_of([] { (void)numbers_by_class({"x"}, {"a", "b"}, "label"); }),
                  "no class \"x\". The classes are: a, b");
}

}  // namespace
}  // namespace fulmar
