#pragma once

#include <set>

#include "fulmar/core/progress.h"
#include "fulmar/core/settings.h"
#include "fulmar/jobs/onboard/imc_link.h"
#include "fulmar/vehicle/shore_messages.h"

namespace fulmar {

struct GatewayOptions {
  std::string host = "127.0.0.1";
  int port = 6006;
  std::optional<int> gateway_id;
  std::string via = "acoustic";
  std::string vehicle;

  void declare(Settings& settings);
};

// The DUNE on the ship or ashore that owns the operator's modem.
class Gateway {
 public:
  // Connects, and waits to hear who is there. Throws Error.
  Gateway(GatewayOptions options, std::string key, Progress& progress);

  void transmit(const std::string& bytes, UnixTime deadline);
  // The authentic messages that come within a moment, each only once.
  [[nodiscard]] std::vector<shore::Message> receive();
  // By the gateway's clock, which a simulator runs fast.
  [[nodiscard]] UnixTime time() const { return stamp_ + uptime_s() - heard_at_s_; }

 private:
  void listen();

  GatewayOptions options_;
  std::string key_;
  Progress& progress_;
  ImcLink link_;
  UnixTime stamp_ = now();
  double heard_at_s_ = uptime_s();
  imc::U16 request_id_ = 0;
  std::set<std::string> seen_;
  std::vector<shore::Message> inbox_;
};

}  // namespace fulmar
