#pragma once

#include <vector>

#include "fulmar/sim/simulated_vehicle.h"
#include "fulmar/vehicle/imc_messages.h"

namespace fulmar {

// The simulated vehicle as DUNE shows one to a backseat computer, in what fulmar relies on: it runs
// FollowReference with its timeout, obeys a stop or an abort, and ignores what is addressed to
// another. Any other plan is accepted and holds the vehicle still.
class SimulatedAutopilot {
 public:
  static constexpr imc::U16 kId = 0x00D1;
  static constexpr int kStepsPerSecond = 5;

  // The ocean must outlive it. Its stamps count from `start`.
  SimulatedAutopilot(BenchmarkOcean& ocean, std::uint64_t seed, UnixTime start,
                     const SimulatedVehicleOptions& options = {});

  void receive(const imc::Packet& packet);
  // Advances by one step, and gives all that it has to say since the last.
  [[nodiscard]] std::vector<imc::Packet> step();

  [[nodiscard]] UnixTime time() const;
  [[nodiscard]] const SimulatedVehicle& vehicle() const { return vehicle_; }
  // Empty unless it is following references.
  [[nodiscard]] std::optional<double> reference_age_s() const;

 private:
  void say(imc::Message message, imc::U8 entity = 0);
  void report_state();
  void report_sensors();
  void control_plan(const imc::PlanControl& request);
  void follow(const imc::Reference& reference);
  void end_plan(imc::PlanControlState::Outcome outcome, const std::string& error = "");

  BenchmarkOcean& ocean_;
  SimulatedVehicle vehicle_;
  UnixTime start_;
  std::int64_t steps_ = 0;
  imc::VehicleState state_;
  imc::PlanControlState plan_;
  std::optional<imc::FollowReference> maneuver_;
  std::optional<SteeringReference> reference_;
  UnixTime reference_time_ = 0;
  std::vector<imc::Packet> outbox_;
};

}  // namespace fulmar
