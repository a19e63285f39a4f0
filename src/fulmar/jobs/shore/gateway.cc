#include "fulmar/jobs/shore/gateway.h"

#include <utility>

#include "fulmar/vehicle/imc_codec.h"

namespace fulmar {
namespace {

constexpr double kPatienceS = 10;
constexpr imc::U16 kOwnId = 0x4F01;  // Among the ids for consoles.

}  // namespace

void GatewayOptions::declare(Settings& settings) {
  settings.add("host", host, "The computer whose DUNE has the operator's modem");
  settings.add("port", port, "Its IMC port for TCP").range(1, 65535);
  settings.add("gateway-id", gateway_id, "Its IMC id. Default: the first to speak").range(0, 65534);
  settings.add("via", via, "The modem to send with").choices({"acoustic", "iridium"});
  settings.add("vehicle", vehicle, "The vehicle's name in DUNE. Default: a broadcast");
}

Gateway::Gateway(GatewayOptions options, std::string key, Progress& progress)
    : options_(std::move(options)),
      key_(std::move(key)),
      progress_(progress),
      link_(options_.host, options_.port, kPatienceS) {
  for (listen(); !options_.gateway_id; listen()) {
    progress_.throw_if_cancelled();
    if (uptime_s() - heard_at_s_ > kPatienceS) {
      throw Error("{}:{} sends no IMC; add Heartbeat to its Transports, or give --gateway-id",
                  options_.host, options_.port);
    }
  }
}

void Gateway::transmit(const std::string& bytes, UnixTime deadline) {
  imc::TransmissionRequest request{.request_id = ++request_id_,
                                   .destination = options_.vehicle,
                                   .deadline = deadline,
                                   .data = bytes};
  if (options_.via == "iridium") request.means = request.kSatellite;
  link_.send(
      imc::encode({request, time(), kOwnId, 0, static_cast<imc::U16>(*options_.gateway_id)}));
}

void Gateway::listen() {
  for (const imc::Packet& packet : link_.receive(0.2)) {
    // What is unknown here may be an Announce, which a gateway hears from everybody.
    if (!options_.gateway_id && !packet.as<imc::Unknown>()) options_.gateway_id = packet.source;
    if (packet.source == options_.gateway_id) {
      stamp_ = packet.time;
      heard_at_s_ = uptime_s();
    }
    if (const auto* status = packet.as<imc::TransmissionStatus>();
        status && packet.destination == kOwnId && status->status >= status->kBadInput) {
      progress_.warn(fmt::format("the modem could not send: {}", status->info));
    }
    const std::string_view bytes = shore::received_bytes(packet);
    if (!shore::is_message(bytes)) continue;
    try {
      shore::Message message = shore::unseal(bytes, key_);
      if (seen_.emplace(bytes).second) inbox_.push_back(std::move(message));
    } catch (const Error& error) {
      progress_.warn(error.what());
    }
  }
}

std::vector<shore::Message> Gateway::receive() {
  if (inbox_.empty()) listen();
  return std::exchange(inbox_, {});
}

}  // namespace fulmar
