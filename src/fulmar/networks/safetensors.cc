#include "fulmar/networks/safetensors.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <cstring>

#include "fulmar/core/checked_json.h"
#include "fulmar/core/error.h"

namespace fulmar {
namespace {

constexpr std::uint64_t kLargestHeaderBytes = 10'000'000;

template <class Stored>
std::vector<float> widened(std::string_view bytes) {
  std::vector<float> values(bytes.size() / sizeof(Stored));
  for (std::size_t i = 0; i < values.size(); ++i) {
    Stored stored{};
    std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
    values[i] = stored;
  }
  return values;
}

}  // namespace

Safetensors::Safetensors(std::string bytes, std::filesystem::path source)
    : file(std::move(source)), bytes_(std::move(bytes)) {
  std::uint64_t header_bytes = 0;
  constexpr std::size_t kPrefix = sizeof header_bytes;
  if (bytes_.size() >= kPrefix) std::memcpy(&header_bytes, bytes_.data(), kPrefix);
  if (header_bytes == 0 || header_bytes > std::min(kLargestHeaderBytes, bytes_.size() - kPrefix)) {
    throw FileError(file, "is not a safetensors file, or is cut short");
  }
  const std::size_t data_start = kPrefix + header_bytes;
  try {
    const auto header = CheckedJson::parse(bytes_.substr(kPrefix, header_bytes));
    for (const auto& [name, about] : header.items()) {
      if (name == "__metadata__") continue;
      const auto [first, end] = about.at("data_offsets").get<std::array<std::uint64_t, 2>>();
      if (first > end || end > bytes_.size() - data_start) {
        throw FileError(file, "is cut short: {} lies beyond its end", name);
      }
      entries_[name] = {about.at("dtype").get<std::string>(), about.at("shape").get<TensorShape>(),
                        data_start + first, end - first};
    }
  } catch (const CheckedJson::exception& error) {
    throw FileError(file, "its header is damaged ({})", error.what());
  }
}

const Safetensors::Entry& Safetensors::entry(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) throw FileError(file, "has no array {}", name);
  const Entry& about = found->second;
  if (about.type != "F32" && about.type != "F16" && about.type != "BF16") {
    throw FileError(file, "{} is of type {}, not F32, F16 or BF16", name, about.type);
  }
  double bytes_needed = about.type == "F32" ? 4 : 2;
  for (const std::int64_t size : about.shape) bytes_needed *= std::max<std::int64_t>(size, 0);
  if (bytes_needed == 0 || bytes_needed != about.byte_count) {
    throw FileError(file, "the shape of {} does not fit its bytes", name);
  }
  return about;
}

std::vector<float> Safetensors::values(const std::string& name) const {
  const Entry& about = entry(name);
  const auto bytes = std::string_view(bytes_).substr(about.first_byte, about.byte_count);
  if (about.type == "F32") return widened<float>(bytes);
  return about.type == "F16" ? widened<c10::Half>(bytes) : widened<c10::BFloat16>(bytes);
}

}  // namespace fulmar
