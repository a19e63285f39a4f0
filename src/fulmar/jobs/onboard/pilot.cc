#include "fulmar/jobs/onboard/pilot.h"

#include <cmath>

#include "fulmar/core/angles.h"
#include "fulmar/store/readings.h"
#include "fulmar/vehicle/imc_codec.h"

namespace fulmar {
namespace {

constexpr double kSteeringIntervalS = 0.95;
constexpr double kStatusIntervalS = 10;
constexpr double kCheckpointIntervalS = 300;
constexpr double kNoFramesS = 60;
constexpr std::size_t kMostEarlyPackets = 1000;

MissionLoop resumed_loop(const MissionOptions& options, const SavedMission& saved) {
  MissionLoop loop(options);
  if (!saved.checkpoint.empty()) loop.restore(saved.checkpoint);
  replay_journal(saved.entries, loop);
  return loop;
}

PilotState resumed_state(const OnboardOptions& options, const SavedMission& saved) {
  if (saved.pilot_state.empty()) {
    return {.helm = {.mission = static_cast<std::uint32_t>(std::llround(1000 * now()))}};
  }
  PilotState state = PilotState::from_bytes(saved.pilot_state);
  if (options.control == "never") state.helm.mandate = Mandate::kStandby;
  return state;
}

imc::Reference to_imc(const SteeringReference& reference) {
  return {.flags = reference.finished ? imc::Reference::kDone : imc::Reference::kPlaceSpeedAndZ,
          .speed = {{reference.speed_m_s}},
          .z = {{static_cast<float>(reference.depth_m)}},
          .latitude = reference.position.latitude * kDegree,
          .longitude = reference.position.longitude * kDegree};
}

}  // namespace

OnboardPilot::OnboardPilot(const OnboardOptions& options, const SavedMission& saved,
                           Logbook& logbook)
    : options_(options),
      logbook_(logbook),
      state_(resumed_state(options, saved)),
      loop_(resumed_loop(options.mission, saved)),
      navigator_(MissionClock(state_.autopilot_offset_s, state_.latest), loop_, logbook),
      helm_(state_.helm, options.own_id, options.reference_timeout_s),
      shore_(options.shore, options.mission.classes, logbook),
      camera_clock_(state_.camera_offset_s),
      vehicle_(options.vehicle_id ? options.vehicle_id : state_.vehicle_id) {
  if (options.control == "auto" && mandate() == Mandate::kStandby) helm_.grant();
}

void OnboardPilot::open_link(double uptime_s) {
  heard_ = {};
  linked_at_s_ = uptime_s;
  linked_at_.reset();
}

void OnboardPilot::close_link() {
  helm_.lose_link();
  linked_at_s_.reset();
  outbox_.clear();
}

void OnboardPilot::send(imc::Message message, double uptime_s) {
  if (!vehicle_.id()) return;
  const UnixTime stamp = navigator_.time_at(uptime_s) - navigator_.clock().offset_s();
  if (auto* request = std::get_if<imc::TransmissionRequest>(&message)) request->deadline += stamp;
  outbox_ += imc::encode(
      {std::move(message), stamp, static_cast<imc::U16>(options_.own_id), 0, *vehicle_.id()});
}

void OnboardPilot::transmit(imc::TransmissionRequest request, double uptime_s) {
  send(std::move(request), uptime_s);
}

void OnboardPilot::receive(const imc::Packet& packet, double uptime_s) {
  vehicle_.note(packet);
  if (!vehicle_.id()) {  // An abort may be among these, so they wait until it is known who is who.
    heard_.note(packet.message);
    const bool matters = packet.as<imc::Abort>() || packet.as<imc::PlanControl>() ||
                         packet.as<imc::VehicleState>() || packet.as<imc::PlanControlState>() ||
                         !shore::received_bytes(packet).empty();
    if (matters && early_packets_.size() < kMostEarlyPackets) early_packets_.push_back(packet);
    return;
  }
  if (packet.source == vehicle_.id()) {
    heard_.note(packet.message);
    navigator_.receive(packet, uptime_s);
    if (state_.start == 0) state_.start = navigator_.clock().latest();
  }
  for (const imc::Packet& early : std::exchange(early_packets_, {})) receive(early, uptime_s);
  helm_.observe(packet, *vehicle_.id(), navigator_.time_at(uptime_s));
  if (const auto command = shore_.read(packet)) take_command(*command, uptime_s);
}

void OnboardPilot::take_command(const ShoreDesk::Received& received, double uptime_s) {
  // After a step nobody aboard knows which time is right, and a wrong guess must not keep the
  // operator from calling the vehicle home. Sequence numbers stop replays in any case.
  const double doubt_s = std::max(0., navigator_.clock().offset_s());
  const auto& [command, means] = received;
  shore::Acknowledgement answer =
      state_.inbox.receive(command, navigator_.time_at(uptime_s) - doubt_s, state_.start - doubt_s,
                           [&](const shore::Command& fresh) { obey(fresh, uptime_s); });
  if (answer.verdict != shore::Verdict::kApplied) {
    logbook_.warn_rarely("refusal", fmt::format("command {} ({}) is {} {}", command.sequence,
                                                shore_.describe(command.order),
                                                name_of(answer.verdict), answer.reason));
  }
  answer.mandate = mandate();
  answers_.push_back(shore_.answer(answer, means));
}

void OnboardPilot::obey(const shore::Command& command, double uptime_s) {
  if (std::holds_alternative<shore::Start>(command.order)) {
    if (options_.control == "never") throw Error("the config says control = never");
    if (command.issued <= helm_.state().yielded_at) throw Error("it predates an abort or plan");
    helm_.grant();
  } else if (std::holds_alternative<shore::Stop>(command.order)) {
    if (auto last_word = helm_.release(navigator_.time_at(uptime_s))) send(*last_word, uptime_s);
  } else {
    loop_.command(shore_.translate(command.order));
    next_checkpoint_ = 0;  // So that it outlives a restart even when the journal has no room.
  }
  logbook_.note("command", fmt::format("obeyed command {}: {}", command.sequence,
                                       shore_.describe(command.order)));
}

void OnboardPilot::steer(UnixTime time, double uptime_s) {
  // The mission's hours start when it is first asked the way.
  if (mandate() == Mandate::kStandby && options_.control != "never") return;
  if (const auto reference = loop_.steer(time)) {
    if (auto message = helm_.steer(to_imc(*reference), time)) send(*message, uptime_s);
  }
  if (time < next_status_) return;
  next_status_ = time + kStatusIntervalS;
  const MissionStatus mission = status();
  if (std::exchange(phase_, mission.phase) != mission.phase) {
    logbook_.note("phase",
                  fmt::format("phase: {}{}{}", name_of(phase_),
                              mission.return_reason.empty() ? "" : "; ", mission.return_reason));
  }
  if (!mission.problem.empty()) logbook_.warn_rarely("mission", mission.problem);
}

void OnboardPilot::watch_link(double uptime_s) {
  const bool fresh = navigator_.is_fresh(uptime_s);
  if (std::exchange(was_fresh_, fresh) && !fresh) {
    logbook_.warn("navigation", "navigation is stale, so no reference is sent until it is back");
  }
  if (!linked_at_s_) return;
  const UnixTime time = navigator_.clock().latest();
  if (fresh && !linked_at_) {
    linked_at_ = time;
    send(imc::EntityList{}, uptime_s);
  }
  const double waited_s = std::max(uptime_s - *linked_at_s_, time - linked_at_.value_or(time));
  if (waited_s < LinkWatch::kPatienceS) return;
  linked_at_s_.reset();
  for (const LinkWatch::Gap& gap : heard_.gaps()) logbook_.warn("transports", gap.advice);
  if (!fresh && heard_.has_heard<imc::EstimatedState>()) {
    logbook_.warn("navigation", "the autopilot has no valid position and depth yet");
  }
}

std::uint8_t OnboardPilot::alerts(double uptime_s) const {
  return !navigator_.is_fresh(uptime_s) << shore::kNoNavigation |
         (navigator_.time_at(uptime_s) - last_frame_ > kNoFramesS) << shore::kNoFrames |
         !heard_.has_heard<imc::WaterVelocity>() << shore::kNoDvl |
         logbook_.has_warned_lately("overload") << shore::kShedding |
         logbook_.has_warned_lately("disk") << shore::kDiskLow |
         logbook_.has_warned_lately("clock") << shore::kClockStepped;
}

void OnboardPilot::act(double uptime_s) {
  const UnixTime time = navigator_.time_at(uptime_s);
  logbook_.set_time(time);
  watch_link(uptime_s);
  // Only new navigation brings the next reference due.
  const UnixTime latest = navigator_.clock().latest();
  if (navigator_.is_fresh(uptime_s) && latest >= next_steering_) {
    next_steering_ = latest + kSteeringIntervalS;
    steer(latest, uptime_s);
  }
  for (const std::string& news : helm_.take_news()) logbook_.note("control", news);
  if (!vehicle_.id()) return;
  if (const auto means = shore_.due(time, navigator_.is_at_surface())) {
    const shore::Summary summary{.time = time,
                                 .mandate = mandate(),
                                 .alerts = alerts(uptime_s),
                                 .battery_percent = navigator_.battery_percent()};
    send(shore_.summarise(summary, status(), *means), uptime_s);
  }
}

void OnboardPilot::place(ArrivedFrame& frame) {
  const MissionClock& clock = navigator_.clock();
  if (!frame.arrival_s || !clock.is_set()) {
    frame.time += camera_clock_.offset_s();
    return;
  }
  const auto [time, step_s] =
      camera_clock_.place(frame.time, clock.at(*frame.arrival_s), clock.speed());
  frame.time = time;
  if (step_s == 0) return;
  logbook_.warn("clock",
                fmt::format("the camera's clock stepped by {:+.1f} s at {}; frames are "
                            "timed {:+.1f} s from their stamps",
                            step_s, frame.file.filename().string(), camera_clock_.offset_s()));
}

void OnboardPilot::count(SeenFrame& frame) {
  FrameRecord& record = frame.analysed.record;
  record.where = navigator_.whereabouts(*record.where.time);
  judge_depth(record, options_.analysis.surface_depth_m);
  if (!frame.counts) return;
  last_frame_ = *record.where.time;
  if (!record.where.depth_m || *record.where.depth_m < options_.analysis.surface_depth_m) return;
  loop_.add(*frame.counts);
  if (frame.unknown) shore_.offer(*frame.unknown);
}

RecordBatch OnboardPilot::take_records(bool with_checkpoint) {
  const MissionClock& clock = navigator_.clock();
  state_.helm = helm_.state();
  state_.vehicle_id = vehicle_.id();
  state_.latest = clock.latest();
  state_.autopilot_offset_s = clock.offset_s();
  state_.camera_offset_s = camera_clock_.offset_s();
  RecordBatch batch{.readings = navigator_.take_readings(),
                    .events = logbook_.take_events(),
                    .pilot_state = state_.to_bytes(),
                    .answers = std::exchange(answers_, {})};
  if (with_checkpoint || clock.latest() >= next_checkpoint_) {
    next_checkpoint_ = clock.latest() + kCheckpointIntervalS;
    batch.journal_before = loop_.take_journal();
    batch.checkpoint = loop_.loop().save();
  } else {
    batch.journal_after = loop_.take_journal();
  }
  return batch;
}

}  // namespace fulmar
