#pragma once

#include "fulmar/jobs/onboard/link_watch.h"
#include "fulmar/jobs/onboard/navigator.h"
#include "fulmar/jobs/onboard/options.h"
#include "fulmar/jobs/onboard/pilot_state.h"
#include "fulmar/jobs/onboard/recorder.h"

namespace fulmar {

// Everything between the autopilot's packets and fulmar's own: navigation, the mission loop, the
// helm and the shore link. It has no socket, file or thread, and never waits.
class OnboardPilot {
 public:
  // Goes on from `saved`. Throws Error if that is of another mission.
  OnboardPilot(const OnboardOptions& options, const SavedMission& saved, Logbook& logbook);

  void open_link(double uptime_s);
  void close_link();
  void receive(const imc::Packet& packet, double uptime_s);
  // Call it after each lot of packets: steering follows the latest, and no queued-up past.
  void act(double uptime_s);

  // Puts a frame's time on the mission's time line.
  void place(ArrivedFrame& frame);
  // Gives the frame its depth and position, and the map its counts.
  void count(SeenFrame& frame);

  // An answer to shore, once what it confirms is on disk.
  void transmit(imc::TransmissionRequest request, double uptime_s);
  [[nodiscard]] std::string take_outbox() { return std::exchange(outbox_, {}); }
  // All that is to be recorded since the last call.
  [[nodiscard]] RecordBatch take_records(bool with_checkpoint);

  [[nodiscard]] const Navigator& navigator() const { return navigator_; }
  [[nodiscard]] Mandate mandate() const { return helm_.state().mandate; }
  [[nodiscard]] MissionStatus status() const { return loop_.loop().status(); }

 private:
  void send(imc::Message message, double uptime_s);
  void steer(UnixTime time, double uptime_s);
  void watch_link(double uptime_s);
  void take_command(const ShoreDesk::Received& received, double uptime_s);
  void obey(const shore::Command& command, double uptime_s);
  [[nodiscard]] std::uint8_t alerts(double uptime_s) const;

  const OnboardOptions& options_;
  Logbook& logbook_;
  PilotState state_;
  JournaledLoop loop_;
  Navigator navigator_;
  Helm helm_;
  ShoreDesk shore_;
  CameraClock camera_clock_;
  VehicleFinder vehicle_;
  LinkWatch heard_;
  std::optional<double> linked_at_s_;  // Empty once the link's gaps have been reported.
  std::optional<UnixTime> linked_at_;
  std::vector<imc::Packet> early_packets_;
  bool was_fresh_ = false;
  UnixTime next_steering_ = 0;
  UnixTime next_checkpoint_ = 0;
  UnixTime next_status_ = 0;
  UnixTime last_frame_ = 0;
  MissionPhase phase_ = MissionPhase::kWaiting;
  std::vector<imc::TransmissionRequest> answers_;
  std::string outbox_;
};

}  // namespace fulmar
