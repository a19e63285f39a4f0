#include "fulmar/vehicle/helm.h"

#include <array>
#include <utility>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

using imc::PlanControl;
using imc::PlanControlState;
using imc::VehicleState;

constexpr double kRequestIntervalS = 10;

bool mentions(const std::string& text, std::string_view words) {
  return text.find(words) != std::string::npos;
}

}  // namespace

std::string_view name_of(Mandate mandate) {
  static constexpr std::array kNames = {"standby", "starting", "steering", "yielded", "finished"};
  return kNames.at(static_cast<std::size_t>(mandate));
}

std::string Helm::plan_id() const {
  return fmt::format("fulmar-{}-{}", state_.mission, state_.grants);
}

bool Helm::plan_runs() const { return plan_ && plan_->state >= PlanControlState::kInitializing; }

bool Helm::is_steering() const {
  return state_.mandate == Mandate::kHeld && plan_ &&
         plan_->state == PlanControlState::kExecuting && plan_->plan_id == plan_id();
}

void Helm::observe(const imc::Packet& packet, imc::U16 vehicle_id, UnixTime time) {
  const bool from_vehicle = packet.source == vehicle_id;
  const bool to_vehicle = packet.destination == vehicle_id ||
                          packet.destination == imc::kAllSystems ||
                          packet.destination == imc::kNoSystem;
  if (packet.as<imc::Abort>() && to_vehicle) {
    yield("an abort", time);
  } else if (const auto* control = packet.as<PlanControl>()) {
    if (control->type == PlanControl::kRequest) {
      if (to_vehicle) observe_request(*control, time);
    } else if (from_vehicle && control->type == PlanControl::kFailure &&
               control->plan_id == plan_id() &&
               std::exchange(refusal_, control->info) != control->info) {
      news_.push_back(fmt::format("the autopilot says of the plan: {}", control->info));
    }
  } else if (const auto* plan = packet.as<PlanControlState>(); plan && from_vehicle) {
    plan_ = *plan;
    review(time);
  } else if (const auto* vehicle = packet.as<VehicleState>(); vehicle && from_vehicle) {
    vehicle_ = *vehicle;
    const auto known = std::exchange(state_.known_error_time, vehicle->last_error_time);
    if (known && known != vehicle->last_error_time && mentions(vehicle->last_error, "abort")) {
      yield("an abort", time);
    }
    review(time);
  }
}

void Helm::observe_request(const PlanControl& request, UnixTime time) {
  if (request.operation == PlanControl::kStop) {
    yield("a request to stop the plan", time);
  } else if (request.operation == PlanControl::kStart && request.plan_id != plan_id()) {
    yield(fmt::format("the plan \"{}\"", request.plan_id), time);
  }
}

void Helm::review(UnixTime time) {
  if (!plan_ || (state_.mandate != Mandate::kGranted && state_.mandate != Mandate::kHeld)) return;
  // While DUNE prepares a plan it still reports the name of the one before.
  if (plan_->state == PlanControlState::kInitializing) return;
  const bool ours = plan_->plan_id == plan_id();
  if (ours && std::exchange(state_.mandate, Mandate::kHeld) != Mandate::kHeld) {
    news_.emplace_back("took control");
  }
  if (plan_runs()) {
    if (!ours) yield(fmt::format("the plan \"{}\"", plan_->plan_id), time);
    return;
  }
  // The vehicle's state says why the plan ended, once it has caught up with the plan's.
  if (state_.mandate != Mandate::kHeld || !vehicle_ || vehicle_->mode == VehicleState::kManeuver ||
      vehicle_->mode == VehicleState::kCalibration) {
    return;
  }
  if (!ours) {
    yield("another plan, or a restart of the autopilot", time);
  } else if (!mentions(vehicle_->last_error, "reference source timed out")) {
    yield(fmt::format("the autopilot, which ended the plan ({})", vehicle_->last_error), time);
  }
}

void Helm::yield(std::string_view reason, UnixTime time) {
  state_.yielded_at = time;
  if (state_.mandate != Mandate::kGranted && state_.mandate != Mandate::kHeld) return;
  state_.mandate = Mandate::kYielded;
  news_.push_back(fmt::format("gave way to {}", reason));
}

void Helm::lose_link() {
  plan_.reset();
  vehicle_.reset();
}

void Helm::grant() {
  if (state_.mandate == Mandate::kGranted || state_.mandate == Mandate::kHeld) return;
  if (plan_runs()) throw Error("the plan \"{}\" runs; stop it first", plan_->plan_id);
  state_.mandate = Mandate::kGranted;
  ++state_.grants;
  next_request_ = 0;
}

std::optional<imc::Message> Helm::release(UnixTime time) {
  const bool was_steering = is_steering();
  yield("the operator", time);
  if (!was_steering) return std::nullopt;
  return imc::Reference{.flags = imc::Reference::kDone};
}

std::optional<imc::Message> Helm::steer(const imc::Reference& reference, UnixTime time) {
  const bool wanted = state_.mandate == Mandate::kGranted || state_.mandate == Mandate::kHeld;
  if (!wanted) return std::nullopt;
  if ((reference.flags & imc::Reference::kDone) != 0) {
    const bool was_steering = is_steering();
    state_.mandate = Mandate::kFinished;
    news_.emplace_back("finished the mission");
    return was_steering ? std::optional<imc::Message>(reference) : std::nullopt;
  }
  if (is_steering()) return reference;
  const bool ready = plan_ && plan_->state == PlanControlState::kReady && vehicle_ &&
                     vehicle_->mode == VehicleState::kService;
  if (!ready || time < next_request_) return std::nullopt;
  next_request_ = time + kRequestIntervalS;
  const imc::FollowReference maneuver{.control_system = own_id_,
                                      .timeout_s = static_cast<float>(timeout_s_)};
  return PlanControl{
      .request_id = ++request_id_,
      .plan_id = plan_id(),
      .plan = imc::PlanSpecification{
          .plan_id = plan_id(), .first_maneuver = "follow", .maneuvers = {{"follow", maneuver}}}};
}

std::vector<std::string> Helm::take_news() { return std::exchange(news_, {}); }

}  // namespace fulmar
