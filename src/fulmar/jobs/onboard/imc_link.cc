#include "fulmar/jobs/onboard/imc_link.h"

#include <poll.h>

#include <asio/connect.hpp>
#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <chrono>
#include <cmath>

#include "fulmar/core/error.h"
#include "fulmar/vehicle/imc_codec.h"

namespace fulmar {
namespace {

using asio::ip::tcp;

constexpr std::size_t kMaxUnsentBytes = 4 << 20;
constexpr int kMaxReadsAtOnce = 16;

// Whether a call that may not wait has moved any bytes.
bool succeeded(const asio::error_code& error) {
  if (error && error != asio::error::would_block) {
    throw Error("the connection was lost ({})", error.message());
  }
  return !error;
}

}  // namespace

double uptime_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

struct ImcLink::Socket {
  void prepare() {
    stream.non_blocking(true);
    stream.set_option(tcp::no_delay(true));
  }

  asio::io_context context;
  tcp::socket stream{context};
  imc::Parser parser;
  std::string unsent;
  std::string chunk = std::string(1 << 16, '\0');
};

ImcLink::ImcLink(std::unique_ptr<Socket> socket) : socket_(std::move(socket)) {}
ImcLink::ImcLink(ImcLink&&) noexcept = default;
ImcLink& ImcLink::operator=(ImcLink&&) noexcept = default;
ImcLink::~ImcLink() = default;

ImcLink::ImcLink(const std::string& host, int port, double timeout_s)
    : socket_(std::make_unique<Socket>()) {
  asio::error_code error;
  const auto addresses = tcp::resolver(socket_->context).resolve(host, std::to_string(port), error);
  if (!error) {
    error = asio::error::timed_out;
    asio::async_connect(
        socket_->stream, addresses,
        [&error](asio::error_code result, const tcp::endpoint&) { error = result; });
    socket_->context.run_for(std::chrono::milliseconds(std::lround(1000 * timeout_s)));
  }
  if (error) {
    throw Error("nothing answers at {}:{} ({}); see `host` and `port`", host, port,
                error.message());
  }
  socket_->prepare();
}

std::vector<imc::Packet> ImcLink::receive(double wait_s) {
  send({});
  pollfd readable{.fd = socket_->stream.native_handle(), .events = POLLIN};
  poll(&readable, 1, static_cast<int>(std::ceil(1000 * wait_s)));
  std::vector<imc::Packet> packets;
  for (int reads = 0; reads < kMaxReadsAtOnce; ++reads) {
    asio::error_code error;
    const std::size_t length = socket_->stream.read_some(asio::buffer(socket_->chunk), error);
    // A last word, such as an abort, is handed over before the loss is reported.
    if (error && (!packets.empty() || !succeeded(error))) break;
    socket_->parser.append(std::string_view(socket_->chunk).substr(0, length));
    while (auto packet = socket_->parser.next()) packets.push_back(std::move(*packet));
  }
  return packets;
}

void ImcLink::send(std::string_view bytes) {
  std::string& unsent = socket_->unsent += bytes;
  if (unsent.empty()) return;
  asio::error_code error;
  const std::size_t length = socket_->stream.write_some(asio::buffer(unsent), error);
  if (succeeded(error)) unsent.erase(0, length);
  if (unsent.size() > kMaxUnsentBytes) throw Error("the other end has stopped reading");
}

struct ImcListener::Acceptor {
  asio::io_context context;
  tcp::acceptor socket{context};
  std::unique_ptr<ImcLink::Socket> next;
};

ImcListener::ImcListener(int port) : acceptor_(std::make_unique<Acceptor>()) {
  try {
    acceptor_->socket = tcp::acceptor(
        acceptor_->context, {asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
    acceptor_->socket.non_blocking(true);
  } catch (const std::system_error& error) {
    throw Error("cannot listen on port {}: {}", port, error.code().message());
  }
}

ImcListener::~ImcListener() = default;

int ImcListener::port() const { return acceptor_->socket.local_endpoint().port(); }

std::optional<ImcLink> ImcListener::accept() {
  auto& next = acceptor_->next;
  if (!next) next = std::make_unique<ImcLink::Socket>();
  asio::error_code error;
  if (acceptor_->socket.accept(next->stream, error)) return std::nullopt;
  next->prepare();
  return ImcLink(std::move(next));
}

}  // namespace fulmar
