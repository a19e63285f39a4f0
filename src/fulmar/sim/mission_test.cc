// The mission loop, flown by the simulated vehicle.

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/sim/referee.h"
#include "fulmar/sim/simulated_mission.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::error_of;

// A vehicle and a loop in a square of 2 km around the launch point.
struct Flight {
  explicit Flight(const std::function<void(MissionOptions&, const BenchmarkOcean&)>& adjust = {}) {
    options.classes.assign(kOceanClassNames.begin(), kOceanClassNames.end());
    options.labels = {"diatom_chain"};
    options.survey_hours = 0.3;
    options.limits = {.area = ocean.square(ocean.launch_point(), 1000), .hours = 3};
    if (adjust) adjust(options, ocean);
    loop.emplace(options);
  }

  std::optional<SteeringReference> fly(int seconds) {
    std::optional<SteeringReference> reference;
    for (; seconds > 0 && !(reference && reference->finished); --seconds) {
      const std::array<Reading, 4> readings{vehicle.navigation(), vehicle.dvl(),
                                            vehicle.camera(1).counts, vehicle.battery()};
      for (const Reading& reading : readings) loop->add(reading);
      reference = loop->steer(ocean.time());
      vehicle.step(reference, 1);
    }
    return reference;
  }

  [[nodiscard]] GeoPoint near_launch(LocalPoint offset) const {
    return ocean.frame().to_geo(ocean.launch_point() + offset);
  }
  [[nodiscard]] LocalPoint offset() const {
    return vehicle.truth().position - ocean.launch_point();
  }

  BenchmarkOcean ocean{4};
  SimulatedVehicle vehicle{ocean, 4};
  MissionOptions options;
  std::optional<MissionLoop> loop;
};

SimulatedMissionReport simulate(const SimulatedMissionOptions& options) {
  Progress progress;
  return simulate_mission(options, progress);
}

TEST(BenchmarkOcean, APatchKeepsItsOrganismsAndFollowsTracersInTheCurrent) {
  BenchmarkOcean ocean(1);
  const auto first = std::ranges::find(ocean.patches(), 1, &TruePatch::class_index);
  const auto mass = [&] {
    const auto& c = first->covariance;
    const double determinant = c[0] * (c[4] * c[8] - c[5] * c[5]) -
                               c[1] * (c[1] * c[8] - c[5] * c[2]) +
                               c[2] * (c[1] * c[5] - c[4] * c[2]);
    return first->peak_per_l * std::sqrt(determinant);
  };
  const double mass_before = mass();
  Random random(1);
  std::vector<LocalPoint> tracers(400);
  for (std::size_t index = 0; index < tracers.size(); index += 2) {
    const LocalPoint offset =
        LocalPoint{random.normal(), random.normal()} * std::sqrt(first->covariance[0]);
    tracers[index] = first->centre + offset;
    tracers[index + 1] = first->centre - offset;
  }
  const LocalPoint start = first->centre;
  for (int step = 0; step < 240; ++step) {
    for (LocalPoint& tracer : tracers) tracer = tracer + ocean.current(tracer, first->depth_m) * 30;
    ocean.advance_to(ocean.time() + 30);
  }
  LocalPoint mean;
  for (const LocalPoint tracer : tracers) mean = mean + tracer * (1.0 / 400);
  EXPECT_GT(length(first->centre - start), 100);
  EXPECT_LT(length(mean - first->centre), 20);
  EXPECT_NEAR(mass() / mass_before, 1, 1e-3);
}

TEST(Referee, CountsEachLimitThatIsBroken) {
  const BenchmarkOcean ocean(1);
  Referee referee({.area = ocean.square({}, 1000),
                   .keep_out = {fmt::format("{}", fmt::join(ocean.square({500, 0}, 100), ","))},
                   .max_dive_minutes = 2,
                   .hours = 0.05},
                  ocean.frame(), {});
  for (int second = 0; second < 200; ++second) {
    referee.watch({.position = {6.0 * second, 0},
                   .depth_m = second == 20 ? 0.8 : 0.25 * second + 2,
                   .attitude = {0, -0.3, 0.2 * second},
                   .battery_percent = 10,
                   .distance_m = 1.5 * second},
                  50);
  }
  referee.finish({.position = {1200, 0}});
  EXPECT_EQ(referee.violations().size(), 11) << fmt::format("{}", referee.violations());
}

TEST(Mission, EveryStrategyKeepsTightLimitsAmongObstacles) {
  for (std::uint64_t seed = 0;
       const char* strategy : {"adaptive", "greedy", "lawnmower", "oracle"}) {
    const BenchmarkOcean ocean(++seed);
    const auto zone = [&](LocalPoint centre) {
      return fmt::format("{}", fmt::join(ocean.square(centre, 350), ","));
    };
    SimulatedMissionOptions options{.seed = seed};
    options.mission.strategy = strategy;
    options.mission.survey_hours = 0.6;
    options.mission.planner.hotspot_speed_m_s = 0.9;
    options.mission.limits = {.area = ocean.square({-1300, -1300}, 1200),
                              .keep_out = {zone({-1500, -1500}), zone({-1100, -2300})},
                              .min_depth_m = 4,
                              .min_altitude_m = 20,
                              .max_pitch_deg = 8,
                              .turn_radius_m = 30,
                              .max_dive_minutes = 15,
                              .endurance_hours = 2.5};
    const SimulatedMissionReport report = simulate(options);
    EXPECT_EQ(report.limit_violations(), 0) << strategy << fmt::format(" {}", report.violations);
    EXPECT_NEAR(report.seconds / 3600, 2.5, 0.6) << strategy;  // The battery ends it.
  }
}

TEST(Mission, ClimbsOverARisingSeabed) {
  const Limits limits;
  const Area area({{{-500, -500}, {-500, 3000}, {500, 3000}, {500, -500}}}, {}, limits.margin_m());
  for (const double slope : {0.03, 0.1, 0.2}) {
    for (const double foot_m : {600, 675, 750, 825}) {
      Pilot pilot;
      VehicleTruth vehicle;
      for (int second = 0; second < 1500; ++second) {
        const double seabed_m =
            std::clamp(50 - slope * (vehicle.position.north_m - foot_m), 12.0, 50.0);
        ASSERT_GE(seabed_m - vehicle.depth_m, limits.min_altitude_m) << slope;
        const LocalPose pose{1.0 * second, vehicle.position, vehicle.depth_m,
                             vehicle.attitude.heading, seabed_m - vehicle.depth_m};
        move_vehicle(vehicle, *pilot.steer(pose, {{0, 2800}, 1, 40, 1.5}, area, limits), {}, {}, 1);
      }
    }
  }
}

TEST(Mission, SlowingInHotspotsCatchesMoreOfAnimalsThatFlee) {
  SimulatedMissionOptions options{.seed = 3, .vehicle = {.avoidance = 0.7}};
  options.mission.strategy = "oracle";
  options.mission.survey_hours = 0;
  options.mission.limits.hours = 2;
  const auto fast = simulate(options).target_organisms;
  options.mission.planner.hotspot_speed_m_s = 0.75;
  EXPECT_GT(simulate(options).target_organisms, 1.2 * fast);
}

TEST(Mission, GoesOnBitForBitFromASavedState) {
  Flight whole;
  Flight resumed;
  whole.fly(1500);
  resumed.fly(1500);
  const std::string saved = resumed.loop->save();
  resumed.loop.emplace(resumed.options);
  resumed.loop->restore(saved);
  whole.fly(900);
  resumed.fly(900);
  EXPECT_TRUE(whole.loop->save() == resumed.loop->save());

  EXPECT_CONTAINS(error_of([&] { whole.loop->restore(saved.substr(0, 5000)); }), "damaged");
  Flight other([](MissionOptions& options, auto&) { options.classes.emplace_back("bubble"); });
  EXPECT_CONTAINS(error_of([&] { other.loop->restore(saved); }), "other classes");
}

TEST(Mission, ObeysTheOperatorWithinTheLimits) {
  Flight flight;
  MissionLoop& loop = *flight.loop;
  flight.fly(1200);
  EXPECT_CONTAINS(error_of([&] { loop.command(GoTo{flight.near_launch({1500, 0})}); }), "outside");
  EXPECT_CONTAINS(error_of([&] { loop.command(GoTo{flight.near_launch({}), 80}); }),
                  "depths allowed");
  EXPECT_CONTAINS(error_of([&] { loop.command(SetWeights{{0, 0, 0}}); }), "all zero");
  loop.command(GoTo{flight.near_launch({600, 600}), 17});
  while (flight.fly(1), loop.status().phase == MissionPhase::kGoTo) {
  }
  EXPECT_LT(length(flight.offset() - LocalPoint{600, 600}), 40);
  EXPECT_NEAR(flight.vehicle.truth().depth_m, 17, 1);

  // It reaches beyond the mission's area, which still holds.
  loop.command(SetArea{{flight.near_launch({200, -200}), flight.near_launch({200, 3000}),
                        flight.near_launch({3000, 3000}), flight.near_launch({3000, -200})}});
  loop.command(SetWeights{{0, 0, 2}});
  for (int minute = 0; minute < 30; ++minute) {
    flight.fly(60);
    ASSERT_NEAR(flight.offset().east_m, 600, 400);
    ASSERT_NEAR(flight.offset().north_m, 400, 600);
  }
  for (const HotspotSummary& hotspot : loop.status().hotspots) EXPECT_EQ(hotspot.class_index, 2);

  loop.command(ReturnHome{});
  EXPECT_TRUE(flight.fly(1500)->finished);
  EXPECT_LT(length(flight.offset()), 40);
}

TEST(Mission, GivesNoReferenceWithoutFreshNavigationOrFromOutside) {
  Flight flight;
  EXPECT_TRUE(flight.fly(100));
  flight.loop->add(Navigation{flight.ocean.time() + 20, {NAN, NAN}});
  EXPECT_FALSE(flight.loop->steer(flight.ocean.time() + 20));
  EXPECT_CONTAINS(flight.loop->status().problem, "navigation");

  Flight outside([](MissionOptions& options, const BenchmarkOcean& ocean) {
    options.limits.area = ocean.square({}, 1000);
  });
  EXPECT_FALSE(outside.fly(1));
  EXPECT_CONTAINS(outside.loop->status().problem, "outside the area");
}

TEST(Mission, SaysWhenItCannotGetHome) {
  const GeoPoint far = BenchmarkOcean(1).frame().to_geo({2000, 2000});
  SimulatedMissionOptions options;
  options.mission.limits = {.home = {far.latitude, far.longitude}, .hours = 0.5};
  EXPECT_CONTAINS(error_of([&] { simulate(options); }), "and the time lasts 30 min");
  options.mission.limits.hours = 6;
  options.mission.limits.endurance_hours = 0.5;
  EXPECT_CONTAINS(error_of([&] { simulate(options); }), "and the energy lasts");
}

}  // namespace
}  // namespace fulmar
