#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace fulmar {

template <class Value, class = void>
struct CheckedSerializer : nlohmann::adl_serializer<Value> {};

template <std::integral Whole>
  requires(!std::same_as<Whole, bool>)
struct CheckedSerializer<Whole> : nlohmann::adl_serializer<Whole> {
  template <class Json>
  static void from_json(const Json& json, Whole& whole) {
    const auto take = [&](auto number) {
      if (!std::in_range<Whole>(number)) throw Json::type_error::create(302, "out of range", &json);
      whole = static_cast<Whole>(number);
    };
    if (json.is_number_unsigned()) return take(json.template get_ref<const std::uint64_t&>());
    if (json.is_number_integer()) return take(json.template get_ref<const std::int64_t&>());
    constexpr double kLargest = 1e18;
    take(static_cast<std::int64_t>(std::clamp(json.template get<double>(), -kLargest, kLargest)));
  }
};

// For model files and requests. The plain type casts 1e30 to an int, which is undefined.
using CheckedJson = nlohmann::basic_json<std::map, std::vector, std::string, bool, std::int64_t,
                                         std::uint64_t, double, std::allocator, CheckedSerializer>;

}  // namespace fulmar
