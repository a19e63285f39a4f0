#include "fulmar/vehicle/steady_clock.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

constexpr UnixTime kStart = 1.7e9;

TEST(SteadyClock, KeepsFramesAndNavigationTogetherWhicheverClockSteps) {
  for (const double autopilot_step : {0, 3600, -3600}) {
    for (const double camera_step : {0, 3600, -3600}) {
      MissionClock mission;
      CameraClock camera;
      double seen_by_mission = 0;
      double seen_by_camera = 0;
      for (int tick = 0; tick < 500; ++tick) {
        const double uptime = 0.2 * tick;
        const UnixTime truth = kStart + uptime;
        const auto pose = mission.advance(truth + (tick > 200 ? autopilot_step : 0), uptime);
        const auto frame =
            camera.place(truth - 0.3 + (tick > 210 ? camera_step : 0), mission.at(uptime + 0.05));
        ASSERT_NEAR(pose.time, truth, 1e-3);
        ASSERT_NEAR(frame.time, truth - 0.3, 1e-3);
        seen_by_mission += pose.step_s;
        seen_by_camera += frame.step_s;
      }
      EXPECT_NEAR(seen_by_mission, autopilot_step, 1e-3);
      EXPECT_NEAR(seen_by_camera, camera_step, 1e-3);
    }
  }
}

TEST(SteadyClock, TakesNeitherAnOutageNorAFastSimulatorNorALateFrameForAStep) {
  for (const double speed : {1, 20}) {
    MissionClock mission;
    for (int tick = 0; tick < 4000; ++tick) {
      if (tick > 2000 && tick < 3000) continue;
      ASSERT_EQ(mission.advance(kStart + 0.1 * tick, 0.1 * tick / speed).step_s, 0);
    }
  }
  CameraClock camera;
  camera.place(kStart, kStart);
  EXPECT_EQ(camera.place(kStart + 1, kStart + 20).time, kStart + 1);
}

TEST(SteadyClock, CorrectsACameraThatIsSlowFromTheStart) {
  EXPECT_EQ(CameraClock().place(kStart - 30, kStart).time, kStart);
}

TEST(SteadyClock, NeverRunsBackAcrossARestart) {
  EXPECT_EQ(MissionClock(0, kStart).advance(kStart - 3600, 5).time, kStart);
  EXPECT_EQ(MissionClock(3600, kStart).advance(kStart - 3500, 5).time, kStart + 100);
}

}  // namespace
}  // namespace fulmar
