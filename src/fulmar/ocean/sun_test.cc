#include "fulmar/ocean/sun.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

// The worked example of NREL's solar position algorithm: 39.872 degrees before refraction.
TEST(Sun, MatchesAPublishedPosition) {
  EXPECT_NEAR(sun_elevation_deg({39.742476, -105.1786}, utc_time(2003, 10, 17, 19, 30, 30)), 39.872,
              0.02);
}

TEST(Sun, NeitherSetsNorRisesInTheHighArctic) {
  for (int hour = 0; hour < 24; ++hour) {
    EXPECT_EQ(daylight({78.2, 15.6}, utc_time(2024, 6, 21, hour)), 1);
    EXPECT_EQ(daylight({78.2, 15.6}, utc_time(2024, 12, 21, hour)), 0);
  }
}

TEST(Sun, SwimmersKeepTheirSpeedAndDoNotOvershoot) {
  const DielMigration migration{.day_depth_m = 30, .night_depth_m = 5, .speed_m_s = 0.01};
  EXPECT_DOUBLE_EQ(swim(migration, 10, 1, 100), 11);
  EXPECT_DOUBLE_EQ(swim(migration, 10, 0, 100), 9);
  EXPECT_DOUBLE_EQ(swim(migration, 10, 0, 1e5), 5);
}

}  // namespace
}  // namespace fulmar
