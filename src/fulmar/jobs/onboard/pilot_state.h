#pragma once

#include "fulmar/vehicle/helm.h"
#include "fulmar/vehicle/shore_inbox.h"

namespace fulmar {

// What a restart needs besides the mission loop. It is small, and saved with every commit.
struct PilotState {
  HelmState helm;
  shore::Inbox inbox;
  UnixTime start = 0;  // Of the first navigation, by the mission's clock.
  UnixTime latest = 0;
  double autopilot_offset_s = 0;
  double camera_offset_s = 0;
  std::optional<int> vehicle_id;  // Learning it again would cost a second of readings.

  [[nodiscard]] std::string to_bytes() const;
  [[nodiscard]] static PilotState from_bytes(std::string_view bytes);
};

}  // namespace fulmar
