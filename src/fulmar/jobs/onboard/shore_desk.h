#pragma once

#include <functional>

#include "fulmar/core/settings.h"
#include "fulmar/jobs/onboard/logbook.h"
#include "fulmar/mission/messages.h"
#include "fulmar/vehicle/shore_messages.h"

namespace fulmar {

struct ShoreOptions {
  Path key;
  std::string link = "acoustic";
  std::string destination;
  double acoustic_interval_s = 60;
  double iridium_interval_s = 600;
  int acoustic_bytes = 61;  // Of 64: DUNE's framing, where it is used, takes three.
  int iridium_bytes = 259;  // DUNE splits anything longer, unless its own setting is raised.

  void declare(Settings& settings);
};

// The vehicle's end of the shore link: it turns packets into commands for the mission, and the
// mission's state into packets.
class ShoreDesk {
 public:
  struct Received {
    shore::Command command;
    imc::TransmissionRequest::Means means;  // The answer goes back the same way.
  };

  ShoreDesk(ShoreOptions options, std::vector<std::string> classes, Logbook& logbook);

  // The command in a packet, if there is one and it is authentic.
  [[nodiscard]] std::optional<Received> read(const imc::Packet& packet);
  // For any order but Start and Stop. Throws Error for a class that the model lacks.
  [[nodiscard]] OperatorCommand translate(const shore::Order& order) const;
  [[nodiscard]] std::string describe(const shore::Order& order) const;
  [[nodiscard]] imc::TransmissionRequest answer(const shore::Acknowledgement& acknowledgement,
                                                imc::TransmissionRequest::Means means);

  // The largest unknown objects since the last summary with pictures go into the next.
  void offer(const shore::Thumbnail& thumbnail);
  // The means by which a summary is due now, if any.
  [[nodiscard]] std::optional<imc::TransmissionRequest::Means> due(UnixTime time, bool at_surface);
  // `summary` has what the mission's status does not.
  [[nodiscard]] imc::TransmissionRequest summarise(shore::Summary summary,
                                                   const MissionStatus& status,
                                                   imc::TransmissionRequest::Means means);

 private:
  [[nodiscard]] int room_bytes(imc::TransmissionRequest::Means means) const;
  [[nodiscard]] imc::TransmissionRequest request(std::string bytes,
                                                 imc::TransmissionRequest::Means means);

  ShoreOptions options_;
  std::vector<std::string> classes_;
  std::vector<shore::ClassCode> codes_;
  std::string key_;
  Logbook& logbook_;
  imc::U16 request_id_ = 0;
  UnixTime next_acoustic_ = 0;
  UnixTime next_iridium_ = 0;
  std::vector<shore::Thumbnail> thumbnails_;
};

}  // namespace fulmar
