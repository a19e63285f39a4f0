#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fulmar/vehicle/imc_messages.h"

namespace fulmar {

// Seconds on this computer's monotonic clock.
[[nodiscard]] double uptime_s();

// IMC over TCP, for one thread. No call waits longer than it is told to. All throw Error once the
// connection is lost.
class ImcLink {
 public:
  ImcLink(const std::string& host, int port, double timeout_s);
  ImcLink(ImcLink&&) noexcept;
  ImcLink& operator=(ImcLink&&) noexcept;
  ~ImcLink();

  // What has arrived, after waiting up to `wait_s` for anything at all.
  [[nodiscard]] std::vector<imc::Packet> receive(double wait_s);
  // Encoded packets. What the peer cannot take yet is kept, up to a few megabytes.
  void send(std::string_view bytes);

 private:
  friend class ImcListener;
  struct Socket;
  explicit ImcLink(std::unique_ptr<Socket> socket);

  std::unique_ptr<Socket> socket_;
};

// Takes connections on loopback only.
class ImcListener {
 public:
  explicit ImcListener(int port);  // 0 takes any free port.
  ImcListener(const ImcListener&) = delete;
  ImcListener& operator=(const ImcListener&) = delete;
  ~ImcListener();

  [[nodiscard]] int port() const;
  [[nodiscard]] std::optional<ImcLink> accept();  // Does not wait.

 private:
  struct Acceptor;
  std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace fulmar
