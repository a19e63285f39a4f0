#pragma once

// IMC on the wire and in LSF logs: a 20-byte header, the payload and a CRC-16, packet after packet
// with no other framing. Each packet is in its sender's byte order, which its first two bytes show.

#include <bit>
#include <string_view>

#include "fulmar/vehicle/imc_messages.h"

namespace fulmar::imc {

// CRC-16/ARC.
[[nodiscard]] U16 crc16(std::string_view bytes);

// Throws Error for a packet of more than 65535 bytes.
[[nodiscard]] std::string encode(Packet packet, std::endian order = std::endian::native);

// Cuts a stream into packets, however its reads split them. After damage it looks for the next
// packet from the following byte on.
//
// An inline message of an unexpected type has no known length. The fields before it are kept and
// those after it stay at their defaults, so a request to run a foreign plan is still seen as one.
class Parser {
 public:
  void append(std::string_view bytes);
  // No more bytes will come, so a packet that lacks its end is damage too.
  void finish() { finished_ = true; }
  // Nothing when more bytes are needed. Throws Error for a stream that is nearly all false starts.
  [[nodiscard]] std::optional<Packet> next();

  [[nodiscard]] std::uint64_t packets() const { return packets_; }
  [[nodiscard]] std::uint64_t skipped_bytes() const { return skipped_bytes_; }

 private:
  void skip(std::size_t count);

  std::string buffer_;
  std::size_t start_ = 0;
  bool finished_ = false;
  std::uint64_t packets_ = 0;
  std::uint64_t appended_bytes_ = 0;
  std::uint64_t skipped_bytes_ = 0;
  std::uint64_t bytes_checked_in_vain_ = 0;
};

}  // namespace fulmar::imc
