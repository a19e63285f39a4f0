#include "fulmar/sim/simulated_autopilot.h"

#include <cmath>
#include <utility>

#include "fulmar/core/angles.h"

namespace fulmar {
namespace {

using imc::PlanControl;
using imc::PlanControlState;

constexpr imc::U8 kCtd = 1;
constexpr imc::U8 kDvl = 2;

// The reverse of to_earth_axes, for a velocity with no vertical part.
template <class Message>
Message in_body_axes(const std::optional<Velocity>& velocity, const Attitude& attitude) {
  if (!velocity) return {.validity = 0};
  const auto along = [&](double forward, double starboard, double down) {
    const Velocity axis = to_earth_axes(forward, starboard, down, attitude);
    return axis.east_m_s * velocity->east_m_s + axis.north_m_s * velocity->north_m_s;
  };
  return {.x = along(1, 0, 0), .y = along(0, 1, 0), .z = along(0, 0, 1)};
}

std::optional<imc::FollowReference> follow_reference_in(const PlanControl& request) {
  if (const auto* bare = std::get_if<imc::FollowReference>(&request.plan)) return *bare;
  const auto* plan = std::get_if<imc::PlanSpecification>(&request.plan);
  return plan != nullptr && !plan->maneuvers.empty() ? plan->maneuvers[0].maneuver : std::nullopt;
}

}  // namespace

SimulatedAutopilot::SimulatedAutopilot(BenchmarkOcean& ocean, std::uint64_t seed, UnixTime start,
                                       const SimulatedVehicleOptions& options)
    : ocean_(ocean), vehicle_(ocean, seed, options), start_(start) {}

UnixTime SimulatedAutopilot::time() const {
  return start_ + static_cast<double>(steps_) / kStepsPerSecond;
}

std::optional<double> SimulatedAutopilot::reference_age_s() const {
  return maneuver_ ? std::optional(time() - reference_time_) : std::nullopt;
}

void SimulatedAutopilot::say(imc::Message message, imc::U8 entity) {
  outbox_.push_back({std::move(message), time(), kId, entity});
}

void SimulatedAutopilot::receive(const imc::Packet& packet) {
  const bool for_me = packet.destination == kId;
  if (const auto* request = packet.as<PlanControl>()) {
    outbox_.push_back(packet);  // DUNE shows these to every client.
    if (for_me || packet.destination == imc::kAllSystems) control_plan(*request);
  } else if (packet.as<imc::Abort>()) {
    outbox_.push_back(packet);
    if (for_me) end_plan(PlanControlState::kFailure, "got abort request");
  } else if (const auto* reference = packet.as<imc::Reference>(); reference && maneuver_) {
    const auto& [system, entity, timeout, radius, interval] = *maneuver_;
    if ((system == imc::kNoSystem || system == packet.source) &&
        (entity == imc::kNoEntity || entity == packet.source_entity)) {
      follow(*reference);
    }
  } else if (packet.as<imc::EntityList>()) {
    say(imc::EntityList{imc::EntityList::kReport, "Navigation=0;CTD=1;DVL=2"});
  }
}

void SimulatedAutopilot::control_plan(const PlanControl& request) {
  if (request.type != PlanControl::kRequest || request.operation > PlanControl::kStop) return;
  say(PlanControl{PlanControl::kSuccess, request.operation, request.request_id, request.plan_id});
  if (request.operation == PlanControl::kStop) {
    end_plan(PlanControlState::kFailure);
    return;
  }
  maneuver_ = follow_reference_in(request);
  reference_.reset();
  reference_time_ = time();
  state_ = {.mode = imc::VehicleState::kManeuver};
  plan_ = {.state = PlanControlState::kExecuting, .plan_id = request.plan_id};
  report_state();
  if (maneuver_) say(imc::FollowRefState{maneuver_->control_system, maneuver_->control_entity});
}

void SimulatedAutopilot::follow(const imc::Reference& reference) {
  if ((reference.flags & imc::Reference::kDone) != 0) {
    end_plan(PlanControlState::kSuccess);
    return;
  }
  const SteeringReference wanted{{reference.latitude / kDegree, reference.longitude / kDegree},
                                 reference.z ? reference.z->value : 0,
                                 reference.speed ? reference.speed->value : 1.2};
  if (!(std::abs(wanted.position.latitude) <= 90) ||
      !std::isfinite(wanted.position.longitude + wanted.depth_m + wanted.speed_m_s)) {
    return;
  }
  reference_ = wanted;
  reference_time_ = time();
  say(imc::FollowRefState{maneuver_->control_system, maneuver_->control_entity, reference,
                          imc::FollowRefState::kGoTo});
}

void SimulatedAutopilot::end_plan(PlanControlState::Outcome outcome, const std::string& error) {
  maneuver_.reset();
  reference_.reset();
  state_.mode = imc::VehicleState::kService;
  if (!error.empty()) {
    state_.last_error = error;
    state_.last_error_time = time();
  }
  plan_.state = PlanControlState::kReady;
  plan_.last_outcome = outcome;
  report_state();
}

void SimulatedAutopilot::report_state() {
  say(state_);
  say(plan_);
}

void SimulatedAutopilot::report_sensors() {
  const VehicleTruth& truth = vehicle_.truth();
  const Navigation navigation = vehicle_.navigation();
  const GeoPoint origin = ocean_.frame().origin();
  const LocalPoint offset = ocean_.frame().to_local(navigation.position);
  imc::EstimatedState state{origin.latitude * kDegree, origin.longitude * kDegree};
  state.north_m = offset.north_m;
  state.east_m = offset.east_m;
  state.down_m = state.depth_m = navigation.depth_m;
  state.altitude_m = navigation.altitude_m.value_or(-1);
  state.pitch = truth.attitude.pitch;
  state.heading = truth.attitude.heading;
  state.forward_m_s = truth.speed_m_s;
  state.north_m_s = truth.over_ground.north_m_s;
  state.east_m_s = truth.over_ground.east_m_s;
  state.down_m_s = truth.down_m_s;
  say(state);
  if (steps_ % kStepsPerSecond != 0) return;

  const DvlVelocities dvl = vehicle_.dvl();
  say(in_body_axes<imc::WaterVelocity>(dvl.through_water, truth.attitude), kDvl);
  say(in_body_axes<imc::GroundVelocity>(dvl.over_ground, truth.attitude), kDvl);
  const WaterProperties water = vehicle_.ctd();
  say(imc::Salinity{static_cast<float>(water.salinity_psu)}, kCtd);
  say(imc::Temperature{static_cast<float>(water.temperature_c)}, kCtd);
  say(imc::Chlorophyll{static_cast<float>(water.chlorophyll_mg_m3)}, kCtd);
  say(imc::FuelLevel{static_cast<float>(truth.battery_percent), 100});
  if (navigation.satellite_fix) {
    say(imc::GpsFix{.latitude = navigation.position.latitude * kDegree,
                    .longitude = navigation.position.longitude * kDegree});
  }
  report_state();
}

std::vector<imc::Packet> SimulatedAutopilot::step() {
  if (maneuver_ && maneuver_->timeout_s > 0 && reference_age_s() > maneuver_->timeout_s) {
    say(imc::FollowRefState{.state = imc::FollowRefState::kTimeout});
    end_plan(PlanControlState::kFailure,
             "FollowReference maneuver error: reference source timed out");
  }
  vehicle_.step(reference_, 1. / kStepsPerSecond);
  ++steps_;
  report_sensors();
  return std::exchange(outbox_, {});
}

}  // namespace fulmar
