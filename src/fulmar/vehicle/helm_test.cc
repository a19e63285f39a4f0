#include "fulmar/vehicle/helm.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

using imc::PlanControl;
using imc::PlanControlState;
using imc::VehicleState;

constexpr imc::U16 kVehicle = 0xD1;
constexpr imc::U16 kConsole = 0x4001;
constexpr const char* kOurs = "fulmar-7-1";
constexpr const char* kTimedOut = "FollowReference maneuver error: reference source timed out";

class HelmTest : public ::testing::Test {
 protected:
  void hear(imc::Message message, imc::U16 source = kVehicle, imc::U16 destination = kVehicle) {
    helm.observe({.message = std::move(message), .source = source, .destination = destination},
                 kVehicle, time);
  }
  void report_idle(const std::string& last_plan, const std::string& error = "") {
    hear(VehicleState{.last_error = error, .last_error_time = error.empty() ? -1 : time});
    hear(PlanControlState{.plan_id = last_plan});
  }
  void report_running(const std::string& plan) {
    hear(VehicleState{.mode = VehicleState::kManeuver});
    hear(PlanControlState{.state = PlanControlState::kExecuting, .plan_id = plan});
  }
  void take_control() {
    helm.grant();
    report_idle("");
    ASSERT_EQ(sends(), "start");
    hear(PlanControlState{.state = PlanControlState::kInitializing, .plan_id = "the last plan"});
    report_running(kOurs);
    ASSERT_EQ(sends(), "reference");
  }
  void restart() { helm = Helm(helm.state(), 0x5000, 30); }
  std::string sends() {
    const auto message = helm.steer({}, time += 60);
    if (!message) return "nothing";
    return std::holds_alternative<PlanControl>(*message) ? "start" : "reference";
  }

  Helm helm{{.mission = 7}, 0x5000, 30};
  UnixTime time = 1e9;
};

TEST_F(HelmTest, WaitsForAGrantAndForAReadyVehicle) {
  report_idle("");
  EXPECT_EQ(sends(), "nothing");
  helm.grant();
  hear(VehicleState{.mode = VehicleState::kBoot});
  EXPECT_EQ(sends(), "nothing");
  report_idle("yesterday");
  const auto request = std::get<PlanControl>(*helm.steer({}, time));
  const auto maneuver = std::get<imc::PlanSpecification>(request.plan).maneuvers.at(0).maneuver;
  EXPECT_EQ(maneuver->timeout_s, 30);
  EXPECT_EQ(maneuver->control_system, 0x5000);
  EXPECT_FALSE(helm.steer({}, time + 1));
}

TEST_F(HelmTest, GivesWayAtOnceAndForGood) {
  for (const imc::Message& event :
       std::vector<imc::Message>{imc::Abort{}, PlanControl{.plan_id = "dock"},
                                 PlanControl{.operation = PlanControl::kStop}}) {
    helm = Helm({.mission = 7}, 0x5000, 30);
    take_control();
    hear(event, kConsole);
    EXPECT_EQ(sends(), "nothing");
    report_idle(kOurs, kTimedOut);
    EXPECT_EQ(sends(), "nothing");
    restart();
    report_idle(kOurs, kTimedOut);
    EXPECT_EQ(sends(), "nothing");
    helm.grant();
    report_idle(kOurs, kTimedOut);
    EXPECT_EQ(sends(), "start");
  }
}

TEST_F(HelmTest, IgnoresItsOwnEchoAndOtherVehicles) {
  take_control();
  hear(PlanControl{.plan_id = kOurs}, 0x5000);
  hear(imc::Abort{}, kConsole, 0xD2);
  hear(PlanControl{.plan_id = "dock"}, kConsole, 0xD2);
  hear(PlanControlState{.state = PlanControlState::kExecuting, .plan_id = "dock"}, 0xD2);
  EXPECT_EQ(sends(), "reference");
}

TEST_F(HelmTest, AfterARestartGoesOnOnlyIfNobodyElseActed) {
  take_control();
  const HelmState saved = helm.state();
  const auto after = [&](const std::string& last_plan, const std::string& error) {
    helm = Helm(saved, 0x5000, 30);
    report_idle(last_plan, error);
    return sends();
  };
  EXPECT_EQ(after(kOurs, kTimedOut), "start");
  EXPECT_EQ(after(kOurs, "got abort request from system ccu"), "nothing");
  EXPECT_EQ(after(kOurs, ""), "nothing");          // Stopped from a console.
  EXPECT_EQ(after("dock", kTimedOut), "nothing");  // Another backseat's plan.
  EXPECT_EQ(after("", ""), "nothing");             // Switched off and on, perhaps on deck.
  helm = Helm(saved, 0x5000, 30);
  report_running(kOurs);
  EXPECT_EQ(sends(), "reference");
}

TEST_F(HelmTest, SeesAnAbortThatCameBeforeItsPlanStartedWhileItWasDown) {
  helm.grant();
  report_idle("");
  restart();
  report_idle("", "got abort request from system ccu");
  EXPECT_EQ(sends(), "nothing");
}

TEST_F(HelmTest, NeverDisplacesARunningPlan) {
  helm.grant();
  report_running("transit");
  EXPECT_CONTAINS(testing::error_of([&] { helm.grant(); }), "transit");
  report_idle("transit");
  EXPECT_EQ(sends(), "nothing");
}

TEST_F(HelmTest, EndsItsManeuverWhenReleased) {
  take_control();
  EXPECT_EQ(std::get<imc::Reference>(*helm.release(time)).flags, imc::Reference::kDone);
  EXPECT_EQ(sends(), "nothing");
  EXPECT_FALSE(helm.release(time));
}

}  // namespace
}  // namespace fulmar
