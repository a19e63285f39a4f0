#include "fulmar/vehicle/imc_codec.h"

#include "fulmar/vehicle/bytes.h"

namespace fulmar::imc {
namespace {

constexpr U16 kSync = 0xFE54;
constexpr U16 kAbsent = 0xFFFF;
constexpr std::size_t kHeaderBytes = 20;
constexpr std::size_t kCrcBytes = 2;
constexpr std::size_t kMaxPacketBytes = 65535;

// Table k gives the effect of a byte that has k more bytes after it ("slicing by eight").
constexpr auto kCrcTables = [] {
  std::array<std::array<U16, 256>, 8> tables{};
  for (int byte = 0; byte < 256; ++byte) {
    U16 crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0xA001 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

class FieldWriter {
 public:
  explicit FieldWriter(std::endian order) : out(order) {}
  void operator()(auto&... fields) { (write(fields), ...); }

  ByteWriter out;

 private:
  void write(WireNumber auto number) { out.put(number); }
  void write(std::string& text) {
    out.put<U16>(text.size());
    out.bytes += text;
  }
  template <class T>
  void write(std::optional<T>& message) {
    message ? write_inline(*message) : out.put(kAbsent);
  }
  template <class... Ts>
  void write(std::variant<Ts...>& message) {
    std::visit([this](auto& held) { write_inline(held); }, message);
  }
  template <class T>
  void write(std::vector<T>& messages) {
    out.put<U16>(messages.size());
    for (T& message : messages) write_inline(message);
  }

  void write_inline(std::monostate /*none*/) { out.put(kAbsent); }
  template <class T>
  void write_inline(T& message) {
    out.put(T::kId);
    message.fields(*this);
  }
};

class FieldReader {
 public:
  explicit FieldReader(ByteReader& in) : in_(in) {}
  void operator()(auto&... fields) { ((lost_ ? void() : read(fields)), ...); }

  // Whether one of the variant's types has this id.
  template <class None, class... Ts>
  bool read_by_id(U16 id, std::variant<None, Ts...>& message) {
    return ((id == Ts::kId && (message.template emplace<Ts>().fields(*this), true)) || ...);
  }

 private:
  template <WireNumber T>
  void read(T& number) {
    number = in_.get<T>();
  }
  void read(std::string& text) { text = in_.take(in_.get<U16>()); }
  template <class T>
  void read(std::optional<T>& message) {
    const auto id = in_.get<U16>();
    if (id == kAbsent) return;
    lost_ = id != T::kId;
    if (!lost_) message.emplace().fields(*this);
  }
  template <class... Ts>
  void read(std::variant<Ts...>& message) {
    const auto id = in_.get<U16>();
    if (id != kAbsent && !read_by_id(id, message)) lost_ = true;
  }
  template <class T>
  void read(std::vector<T>& messages) {
    for (auto count = in_.get<U16>(); count > 0 && !lost_; --count) {
      std::optional<T> message;
      read(message);
      if (message) messages.push_back(std::move(*message));
    }
  }

  ByteReader& in_;
  bool lost_ = false;
};

// `bytes` runs from the time stamp to the end of the payload.
Packet decode(U16 id, std::string_view bytes, std::endian order) {
  ByteReader in(bytes, order);
  FieldReader read(in);
  Packet packet;
  read(packet.time, packet.source, packet.source_entity, packet.destination,
       packet.destination_entity);
  try {
    read.read_by_id(id, packet.message);
  } catch (const Error&) {
    packet.message = Unknown{};  // Another IMC version gave this id other fields.
  }
  return packet;
}

}  // namespace

U16 crc16(std::string_view bytes) {
  U16 crc = 0;
  ByteReader in(bytes);
  while (in.left() >= 8) {
    const std::uint64_t word = in.get<std::uint64_t>() ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (int index = 0; index < 8; ++index) crc ^= kCrcTables[7 - index][U8(word >> 8 * index)];
  }
  for (const char byte : in.take(in.left())) crc = (crc >> 8) ^ kCrcTables[0][U8(crc ^ byte)];
  return crc;
}

std::string encode(Packet packet, std::endian order) {
  FieldWriter payload(order);
  const U16 id = std::visit(
      [&]<class T>(T& message) {
        message.fields(payload);
        return T::kId;
      },
      packet.message);
  const std::size_t size = payload.out.bytes.size();
  if (kHeaderBytes + size + kCrcBytes > kMaxPacketBytes) {
    throw Error("IMC message {} has {} bytes, more than a packet holds", id, size);
  }
  const auto size_field = static_cast<U16>(size);
  FieldWriter whole(order);
  whole(kSync, id, size_field, packet.time, packet.source, packet.source_entity, packet.destination,
        packet.destination_entity);
  whole.out.bytes += payload.out.bytes;
  whole.out.put(crc16(whole.out.bytes));
  return std::move(whole.out.bytes);
}

void Parser::append(std::string_view bytes) {
  buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += bytes;
  appended_bytes_ += bytes.size();
}

void Parser::skip(std::size_t count) {
  start_ += count;
  skipped_bytes_ += count;
}

std::optional<Packet> Parser::next() {
  for (;; skip(1)) {
    const std::string_view rest = std::string_view(buffer_).substr(start_);
    if (rest.size() < kHeaderBytes + kCrcBytes) {
      if (finished_) skip(rest.size());
      return std::nullopt;
    }
    const std::endian order = rest[0] == '\x54' ? std::endian::little : std::endian::big;
    ByteReader header(rest, order);
    if (header.get<U16>() != kSync) continue;
    const auto id = header.get<U16>();
    const std::size_t checked = kHeaderBytes + header.get<U16>();
    if (rest.size() < checked + kCrcBytes) {
      if (finished_) continue;
      return std::nullopt;
    }
    if (crc16(rest.substr(0, checked)) == ByteReader(rest.substr(checked), order).get<U16>()) {
      start_ += checked + kCrcBytes;
      ++packets_;
      const std::size_t read_so_far = rest.size() - header.left();
      return decode(id, rest.substr(read_so_far, checked - read_so_far), order);
    }
    // Random bytes cost about one such byte each; a stream made of sync marks costs 30,000.
    bytes_checked_in_vain_ += checked;
    if (bytes_checked_in_vain_ > 16 * appended_bytes_ + 1000 * kMaxPacketBytes) {
      throw Error("these bytes are not IMC packets: almost every checksum is wrong");
    }
  }
}

}  // namespace fulmar::imc
