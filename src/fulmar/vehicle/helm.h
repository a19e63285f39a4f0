#pragma once

#include <string>
#include <vector>

#include "fulmar/core/time.h"
#include "fulmar/vehicle/imc_messages.h"

namespace fulmar {

// Whether fulmar may steer.
enum class Mandate : std::uint8_t {
  kStandby,  // Nobody has said so.
  kGranted,  // It may start its plan.
  kHeld,     // Its plan has started. It starts it again only after its own references timed out.
  kYielded,  // Someone else took over. Only a new grant ends this.
  kFinished
};

[[nodiscard]] std::string_view name_of(Mandate mandate);

// What a Helm has to remember across a restart.
struct HelmState {
  Mandate mandate = Mandate::kStandby;
  std::uint32_t mission = 0;  // These two name the plan, so no plan is mistaken for an earlier one.
  std::uint32_t grants = 0;
  UnixTime yielded_at = 0;
  std::optional<double> known_error_time;  // Of the last VehicleState, to tell a new abort.

  bool operator==(const HelmState&) const = default;
};

// The FollowReference handshake, and every rule about who steers. It has no clock or socket.
//
// It decides from what the autopilot reports as its state, not only from the events that it
// happens to hear. So an abort or another plan that came while fulmar was dead or disconnected
// counts too. In doubt it yields.
class Helm {
 public:
  // References come from `own_id`. The autopilot ends the plan after `timeout_s` without one.
  Helm(HelmState state, imc::U16 own_id, double timeout_s)
      : state_(state), own_id_(own_id), timeout_s_(timeout_s) {}

  // Takes every packet on the link, with the mission's time.
  void observe(const imc::Packet& packet, imc::U16 vehicle_id, UnixTime time);
  void lose_link();

  // Throws Error while another plan runs.
  void grant();
  // Ends the plan, if it runs, with the message returned.
  [[nodiscard]] std::optional<imc::Message> release(UnixTime time);

  // What to send so that the vehicle follows `reference`: a request to start, the reference itself
  // or nothing. Call it about once a second, and only with fresh navigation.
  [[nodiscard]] std::optional<imc::Message> steer(const imc::Reference& reference, UnixTime time);

  [[nodiscard]] const HelmState& state() const { return state_; }
  [[nodiscard]] bool is_steering() const;
  // What has happened since the last call, in words.
  [[nodiscard]] std::vector<std::string> take_news();

 private:
  [[nodiscard]] std::string plan_id() const;
  [[nodiscard]] bool plan_runs() const;
  void observe_request(const imc::PlanControl& request, UnixTime time);
  void review(UnixTime time);
  void yield(std::string_view reason, UnixTime time);

  HelmState state_;
  imc::U16 own_id_;
  double timeout_s_;
  std::optional<imc::PlanControlState> plan_;
  std::optional<imc::VehicleState> vehicle_;
  UnixTime next_request_ = 0;
  imc::U16 request_id_ = 0;
  std::string refusal_;
  std::vector<std::string> news_;
};

}  // namespace fulmar
