#include "fulmar/jobs/onboard/link_watch.h"

#include <fmt/format.h>

namespace fulmar {

std::vector<LinkWatch::Gap> LinkWatch::gaps() const {
  std::vector<Gap> gaps;
  const auto need = [&gaps](bool heard, const char* name, const char* cost, bool to_steer = false) {
    if (heard) return;
    gaps.push_back({fmt::format("the autopilot sends no {0}, so {1}; add `Transports+ = {0}` to "
                                "[Transports.TCP.Server/BackSeat] in DUNE's settings",
                                name, cost),
                    to_steer});
  };
  need(has_heard<imc::EstimatedState>(), "EstimatedState", "fulmar cannot steer", true);
  need(has_heard<imc::VehicleState>(), "VehicleState", "fulmar cannot steer", true);
  need(has_heard<imc::PlanControlState>(), "PlanControlState", "fulmar cannot steer", true);
  need(has_heard<imc::GroundVelocity>(), "GroundVelocity", "the current is poorly known");
  need(has_heard<imc::WaterVelocity>(), "WaterVelocity", "the current is not measured");
  need(has_heard<imc::FuelLevel>(), "FuelLevel", "`endurance` alone tells the energy left");
  need(has_heard<imc::Temperature>(), "Temperature", "it is not recorded");
  need(has_heard<imc::Salinity>(), "Salinity", "it is not recorded");
  need(has_heard<imc::Chlorophyll>(), "Chlorophyll", "it is not recorded");
  return gaps;
}

void VehicleFinder::note(const imc::Packet& packet) {
  if (id_) return;
  if (packet.as<imc::VehicleState>()) report_state_.insert(packet.source);
  if (packet.as<imc::EstimatedState>() && report_state_.contains(packet.source))
    id_ = packet.source;
}

}  // namespace fulmar
