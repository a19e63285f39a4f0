#include "fulmar/planning/lawnmower.h"
#include "fulmar/planning/planner.h"
#include "fulmar/planning/way_home.h"
#include "testing/surveys.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

LocalPolygon box(double west, double south, double east, double north) {
  return {{west, south}, {west, north}, {east, north}, {east, south}};
}

std::string fault_of(const std::vector<double>& numbers) {
  return testing::error_of(
      [&] { (void)to_polygon(to_corners(numbers, "it"), LocalFrame({63, 10}), "it"); });
}

TEST(LocalPolygon, EachFaultIsNamed) {
  EXPECT_CONTAINS(fault_of({63, 10, 63.1, 10.1, 63.1, 10, 63, 10.1}), "it crosses itself");
  EXPECT_CONTAINS(fault_of({63, 10, 63.1, 10.1, 63, 10}), "at least three corners");
  EXPECT_CONTAINS(fault_of({63, 10, 63.1}), "each corner needs a latitude and a longitude");
  EXPECT_CONTAINS(fault_of({10, 63, 10, 63.1, 10.1, 63}), "Latitude comes first");
  EXPECT_CONTAINS(fault_of({93, 10, 63, 10, 63, 11}), "no latitude and longitude");
}

TEST(Area, RoutesKeepTheirMarginAmongRandomObstacles) {
  Random random(1);
  int bent = 0;
  for (int round = 0; round < 30; ++round) {
    std::vector<LocalPolygon> zones(5);
    for (LocalPolygon& zone : zones) {
      const LocalPoint centre{random.uniform(0, 3000), random.uniform(0, 3000)};
      for (int corner = 0; corner < 5; ++corner) {
        zone.push_back(centre + towards(1.25 * corner, random.uniform(50, 500)));
      }
    }
    const Area area({box(0, 0, 3000, 3000)}, zones, 75);
    const auto draw = [&] {
      return area.nearest_safe({random.uniform(0, 3000), random.uniform(0, 3000)});
    };
    const auto start = draw();
    const auto goal = draw();
    if (!start || !goal) continue;
    const std::vector<LocalPoint> route = area.route(*start, *goal);
    bent += route.size() > 1 ? 1 : 0;
    for (LocalPoint from = *start; const LocalPoint to : route) {
      for (int step = 0; step <= 200; ++step) {
        ASSERT_GT(area.clearance_m(from + (to - from) * (step / 200.0)), 67);
      }
      from = to;
    }
  }
  EXPECT_GT(bent, 8);
}

TEST(Area, AWallLeavesNoRoute) {
  const Area area({box(0, 0, 2000, 2000)}, {box(900, 100, 1100, 2100)}, 75);
  EXPECT_TRUE(area.route({400, 1000}, {1600, 1000}).empty());
  EXPECT_DOUBLE_EQ(area.clearance_m({950, 1000}), -50);
}

TEST(Lawnmower, CoversTheAreaEvenlyAndLaterPassesFillIn) {
  const Area area({box(0, 0, 3000, 2000)}, {}, 75);
  const std::vector<LocalPoint> first = lawnmower(area, 500, {2900, 100});
  ASSERT_EQ(first.size(), 8);
  EXPECT_LT(length(first.front() - LocalPoint{2750, 250}), 20);
  for (int lane = 0; lane < 4; ++lane) EXPECT_NEAR(first[2 * lane].north_m, 250 + 500 * lane, 1e-6);
  EXPECT_NEAR(lawnmower(area, 500, {2900, 100}, 1)[2].north_m, 500, 1e-6);
  EXPECT_TRUE(lawnmower(Area({box(0, 0, 3000, 140)}, {}, 75), 500, {}).empty());
}

TEST(WayHome, TakesLongerAgainstTheCurrentAndForeverAgainstAStrongOne) {
  const Area area({box(0, 0, 5000, 1000)}, {}, 75);
  const auto seconds_in = [&](double east_m_s) {
    testing::YoYoSurvey survey{.current = {east_m_s, 0}};
    while (survey.second < 3600) survey.next();
    return seconds_to_home({survey.time(), {3100, 500}}, {100, 500}, area, {}, survey.currents);
  };
  EXPECT_NEAR(seconds_in(0) / (3000 / 1.449), 1.12, 0.12);
  EXPECT_NEAR(seconds_in(0.5) / (3000 / 0.949), 1.12, 0.12);
  EXPECT_TRUE(std::isinf(seconds_in(1.6)));
}

TEST(EnergyGauge, BelievesAFasterDrain) {
  const Limits limits{.endurance_hours = 10, .reserve_percent = 20};
  EnergyGauge gauge;
  EXPECT_DOUBLE_EQ(gauge.seconds_left(3600, 0, limits), 7 * 3600);
  for (int second = 0; second <= 3600; ++second) gauge.add(second, 100 - second / 90.0);
  EXPECT_NEAR(gauge.seconds_left(3600, 0, limits), 3600, 1);
}

// A survey of the south of the area has just ended, in a current that sets north.
class Planner : public ::testing::Test {
 protected:
  Planner() {
    survey.run(map, 1600, [](LocalPoint, double) { return 1; });
    map.fit_fully(0);
  }

  std::vector<PlannedLeg> plan(double spare_s = 4 * 3600) {
    return plan_legs({map,
                      survey.currents,
                      hotspots,
                      weights,
                      area,
                      area,
                      limits,
                      options,
                      {survey.time(), {500, 500}},
                      {100, 100},
                      spare_s});
  }

  [[nodiscard]] Hotspot hotspot_at(LocalPoint position, int channel) const {
    return {channel, position, 12, 200, 3, 20, 0.1, 1, survey.time()};
  }

  testing::YoYoSurvey survey{.current = {0, 0.15}};
  DriftingMap map{Quantity::kCounts, {"a"}, testing::kArctic};
  Area area{{box(0, 0, 4000, 4000)}, {}, 75};
  Limits limits;
  PlannerOptions options;
  std::vector<double> weights{1};
  std::vector<Hotspot> hotspots;
};

TEST_F(Planner, InterceptsADriftingHotspotAndThenMovesOn) {
  hotspots = {hotspot_at({2000, 500}, 0)};
  options.explore = 0.2;
  const std::vector<PlannedLeg> legs = plan();
  ASSERT_GT(legs.size(), 2);
  EXPECT_EQ(legs[0].hotspot, 0);
  EXPECT_NEAR(legs[0].leg.target.north_m, 500 + 0.15 * 1500 / 1.45, 50);
  EXPECT_EQ(legs[1].hotspot, -1);
}

TEST_F(Planner, ExploreDecidesBetweenSearchingAndRevisiting) {
  hotspots = {hotspot_at({800, 500}, 0)};
  EXPECT_EQ(plan().front().hotspot, 0);
  options.explore = 1;
  for (const PlannedLeg& leg : plan()) EXPECT_EQ(leg.hotspot, -1);
}

TEST_F(Planner, LeavesAHotspotThatHasBeenSampledLong) {
  hotspots = {hotspot_at({600, 500}, 0)};
  hotspots[0].seconds = 2 * 3600;
  hotspots[0].organisms = 1e4;
  EXPECT_EQ(plan().front().hotspot, -1);
}

TEST_F(Planner, PlansNothingThatLeavesNoTimeToGetHome) {
  hotspots = {hotspot_at({3500, 3500}, 0)};
  for (const PlannedLeg& leg : plan(1200)) {
    EXPECT_EQ(leg.hotspot, -1);
    EXPECT_LT(length(leg.leg.target), 2000);
  }
}

}  // namespace
}  // namespace fulmar
