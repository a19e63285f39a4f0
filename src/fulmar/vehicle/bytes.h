#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "fulmar/core/error.h"

namespace fulmar {

template <class T>
concept WireNumber = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// Appends numbers in a chosen byte order, with no padding.
class ByteWriter {
 public:
  explicit ByteWriter(std::endian order = std::endian::little) : order_(order) {}

  template <WireNumber T>
  void put(T number) {
    auto raw = std::bit_cast<std::array<char, sizeof(T)>>(number);
    if (order_ != std::endian::native) std::ranges::reverse(raw);
    bytes.append(raw.data(), raw.size());
  }

  std::string bytes;

 private:
  std::endian order_;
};

// The reverse of ByteWriter. Reading past the end throws Error.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes, std::endian order = std::endian::little)
      : rest_(bytes), order_(order) {}

  template <WireNumber T>
  T get() {
    std::array<char, sizeof(T)> raw{};
    take(raw.size()).copy(raw.data(), raw.size());
    if (order_ != std::endian::native) std::ranges::reverse(raw);
    return std::bit_cast<T>(raw);
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) throw Error("the message ends before its last field");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  [[nodiscard]] std::size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
  std::endian order_;
};

}  // namespace fulmar
