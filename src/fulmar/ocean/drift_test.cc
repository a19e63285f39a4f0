#include "fulmar/ocean/drift.h"

#include <tbb/task_arena.h>

#include <numbers>

#include "testing/flows.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::FormulaField;
using Flow = std::array<double, 3>;

const Axis kTenKm = Axis::evenly(-10000, 100, 201);
const Axis kTwoDays = Axis::evenly(0, 3600, 49);

FormulaField uniform(double east_m_s) {
  return {kTenKm, Axis(), Axis(), [=](auto...) { return Flow{east_m_s, 0, 0}; }};
}

std::vector<Particle> drifted(CurrentField& field, GridPoint start, double depth_m, double seconds,
                              const DriftOptions& options = {}, int count = 1) {
  std::vector<Particle> particles(count, {FormulaField::to_place(start), depth_m, 0, seconds});
  Progress progress;
  drift(field, particles, options, progress);
  return particles;
}

GridPoint end_of(const Particle& particle) { return FormulaField::to_plane(particle.place); }

double mean_of(const std::vector<Particle>& particles, double (*value)(GridPoint)) {
  double sum = 0;
  for (const Particle& particle : particles) sum += value(end_of(particle));
  return sum / std::ssize(particles);
}

TEST(Integrators, ShowTheirOrder) {
  EXPECT_NEAR(testing::observed_order<kEuler>(), 1, 0.1);
  EXPECT_NEAR(testing::observed_order<kHeun>(), 2, 0.1);
  EXPECT_NEAR(testing::observed_order<kKutta>(), 3, 0.1);
  EXPECT_NEAR(testing::observed_order<kClassic>(), 4, 0.1);
  EXPECT_NEAR(testing::observed_order<kBogackiShampine>(), 3, 0.1);
  EXPECT_NEAR(testing::observed_order<kDormandPrince>(), 5, 0.3);
}

TEST(Drift, ComesRoundAVortexWithEveryGoodIntegrator) {
  constexpr double rate = 2 * std::numbers::pi / 86400;
  FormulaField field(
      Axis({-1e4, -4e3, -500, 0, 3e3, 1e4}), Axis(), kTwoDays,
      [](LocalPoint at, auto...) { return Flow{-rate * at.north_m, rate * at.east_m, 0}; });
  for (const Integrator integrator :
       {Integrator::kClassic, Integrator::kBogackiShampine, Integrator::kDormandPrince}) {
    const auto [x, y] = end_of(
        drifted(field, {5000, 0}, 0, 86400, {.integrator = integrator, .tolerance_m = 0.01})[0]);
    EXPECT_LT(std::hypot(x - 5000, y), 1) << int(integrator);
  }
}

TEST(Drift, IsExactInAFlowThatIsLinearBetweenItsTimes) {
  FormulaField field(kTenKm, Axis(), kTwoDays, [](LocalPoint, double, UnixTime time) {
    return Flow{std::lround(time / 3600) % 2 * 0.2, 0, 0};
  });
  std::vector<Particle> particles{{{}, 0, 1800, 9000}};
  Progress progress;
  drift(field, particles, {.step_s = 1000}, progress);
  EXPECT_NEAR(end_of(particles[0]).x, 720, 1e-3);
  particles[0].end = 1800;
  drift(field, particles, {}, progress);
  EXPECT_NEAR(end_of(particles[0]).x, 0, 1e-3);
}

TEST(Drift, SinksThroughShear) {
  FormulaField field(
      kTenKm, Axis({0, 1, 3, 7, 15, 30, 60}), Axis(),
      [](LocalPoint, double depth_m, UnixTime) { return Flow{0.01 * depth_m, 0, 0.002}; });
  const Particle end = drifted(field, {}, 0, 10000)[0];
  EXPECT_NEAR(end.depth_m, 20, 1e-3);
  EXPECT_NEAR(end_of(end).x, 1000, 0.01);
}

TEST(Drift, CannotJumpAThinSpit) {
  FormulaField field(kTenKm, Axis(), Axis(), [](LocalPoint at, auto...) {
    return at.east_m == 1000 ? Flow{NAN, NAN, 0} : Flow{1, 0, 0};
  });
  const Particle end = drifted(field, {}, 0, 7200, {.step_s = 3600})[0];
  EXPECT_EQ(end.status, ParticleStatus::kStranded);
  EXPECT_NEAR(end_of(end).x, 950, 0.01);
  EXPECT_NEAR(end.time, 950, 1);
  EXPECT_EQ(drifted(field, {1020, 0}, 0, 60)[0].status, ParticleStatus::kOnLand);
}

TEST(Drift, StopsAtTheEdgeAndRefusesOtherTimes) {
  FormulaField field = uniform(-2);
  const Particle end = drifted(field, {}, 0, 7200)[0];
  EXPECT_EQ(end.status, ParticleStatus::kDeparted);
  EXPECT_NEAR(end_of(end).x, -10000, 0.01);
  EXPECT_NEAR(end.time, 5000, 0.01);
  EXPECT_EQ(drifted(field, {10100, 0}, 0, 60)[0].status, ParticleStatus::kOutside);
  field.times = kTwoDays;
  EXPECT_CONTAINS(testing::error_of([&] { drifted(field, {}, 0, 49 * 3600); }), "time span");
}

TEST(Drift, ReadsOnlyWhereTheParticlesAre) {
  FormulaField field(Axis::evenly(-1e7, 1000, 20001), Axis(), Axis(),
                     [](auto...) { return Flow{2, 0, 0}; });
  EXPECT_NEAR(end_of(drifted(field, {}, 0, 5e5)[0]).x, 1e6, 1);
  EXPECT_LT(field.nodes_read, 4'000'000);  // A hundredth of the field.
}

TEST(Drift, SpreadsAsTwoKtWhateverTheStep) {
  FormulaField field = uniform(0);
  for (const double step_s : {200, 3600}) {
    const auto cloud =
        drifted(field, {}, 0, 7200, {.step_s = step_s, .diffusivity_m2_s = 5}, 20000);
    EXPECT_NEAR(mean_of(cloud, [](GridPoint at) { return at.x * at.x; }) / 72000, 1, 0.04);
    EXPECT_NEAR(mean_of(cloud, [](GridPoint at) { return at.y * at.y; }) / 72000, 1, 0.04);
    EXPECT_NEAR(mean_of(cloud, [](GridPoint at) { return at.x * at.y; }) / 72000, 0, 0.03);
  }
}

TEST(Drift, SpreadsByTheErrorOfTheCurrent) {
  FormulaField field = uniform(0);
  const auto cloud =
      drifted(field, {}, 0, 6 * 3600, {.step_s = 600, .current_sd_m_s = 0.02}, 10000);
  // Taylor's dispersion, after one lifetime of the error.
  const double expected = 2 * std::pow(0.02 * 6 * 3600, 2) * std::exp(-1);
  EXPECT_NEAR(mean_of(cloud, [](GridPoint at) { return at.x * at.x; }) / expected, 1, 0.05);
}

TEST(Drift, DoesNotDependOnThreadsOrOtherParticles) {
  FormulaField field = uniform(0.3);
  const DriftOptions options{.diffusivity_m2_s = 30, .current_sd_m_s = 0.1, .seed = 4};
  const auto few =
      tbb::task_arena(1).execute([&] { return drifted(field, {}, 0, 20000, options, 3); });
  const auto many = drifted(field, {}, 0, 20000, options, 600);
  EXPECT_EQ(end_of(few[2]).x, end_of(many[2]).x);
  EXPECT_NE(end_of(few[2]).x, end_of(few[1]).x);
}

TEST(Mixing, KeepsAnEvenCloudEven) {
  const VerticalMixing mixing(testing::kHarshMixing);
  EXPECT_LT(testing::worst_unmixing(200'000,
                                    [&](double depth_m, Random& random) {
                                      return mixing.walk(depth_m, 40, 400, random);
                                    }),
            0.02);
}

// Where K = g z, a release at z0 has the mean depth z0 + g t.
TEST(Mixing, SpreadsAtTheRightSpeed) {
  const VerticalMixing linear({{0, 0}, {200, 0.2}});
  const VerticalMixing constant({{0.0, 0.01}});
  double mean_m = 0;
  double variance = 0;
  constexpr int count = 40000;
  for (int particle = 0; particle < count; ++particle) {
    Random random(1, particle);
    mean_m += linear.walk(2, INFINITY, 10000, random) / count;
    variance += std::pow(constant.walk(500, INFINITY, 10000, random) - 500, 2) / count;
  }
  EXPECT_NEAR(mean_m, 12, 0.4);
  EXPECT_NEAR(variance, 200, 5);
}

TEST(Grid, FindsPlacesInACurvedGridOverThePole) {
  const LocalFrame frame({89.5, 170});
  std::vector<GeoPoint> nodes;
  for (int row = 0; row < 40; ++row) {
    for (int column = 0; column < 90; ++column) {  // Three quarters of a ring.
      const double radius_m = 3e4 + 2e3 * row;
      nodes.push_back(
          frame.to_geo({radius_m * std::sin(column / 19.0), radius_m * std::cos(column / 19.0)}));
    }
  }
  const auto grid = curvilinear_grid(90, 40, nodes);
  Random random(3);
  for (int round = 0; round < 500; ++round) {
    const GridPoint point{random.uniform(0, 89), random.uniform(0, 39)};
    const auto found = grid->to_grid(grid->to_geo(point));
    ASSERT_TRUE(found);
    EXPECT_LT(std::hypot(found->x - point.x, found->y - point.y), 1e-6);
  }
  EXPECT_FALSE(grid->to_grid(frame.origin()));
}

}  // namespace
}  // namespace fulmar
