#include "fulmar/jobs/onboard/pilot_state.h"

#include <cmath>

namespace fulmar {

std::string PilotState::to_bytes() const {
  ByteWriter out;
  out.put(helm.mandate);
  out.put(helm.mission);
  out.put(helm.grants);
  for (const double number : {helm.yielded_at, helm.known_error_time.value_or(NAN), start, latest,
                              autopilot_offset_s, camera_offset_s}) {
    out.put(number);
  }
  out.put(static_cast<std::int32_t>(vehicle_id.value_or(-1)));
  inbox.save(out);
  return out.bytes;
}

PilotState PilotState::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  PilotState state{.helm = {in.get<Mandate>(), in.get<std::uint32_t>(), in.get<std::uint32_t>(),
                            in.get<double>(), in.get<double>()}};
  if (std::isnan(*state.helm.known_error_time)) state.helm.known_error_time.reset();
  for (double* number :
       {&state.start, &state.latest, &state.autopilot_offset_s, &state.camera_offset_s}) {
    *number = in.get<double>();
  }
  if (const auto id = in.get<std::int32_t>(); id >= 0) state.vehicle_id = id;
  state.inbox.restore(in);
  return state;
}

}  // namespace fulmar
