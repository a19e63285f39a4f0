#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fulmar/formats/table_reader.h"

namespace fulmar {

// 63.44, 63,44°N, N 63 26.4, 63°26'24" N or -43°0 0 in decimal degrees. Empty for anything else.
[[nodiscard]] std::optional<double> parse_degrees(std::string_view text);

// A latitude or longitude in any of those forms, checked; longitudes past 180 are wrapped.
[[nodiscard]] std::optional<double> latitude_in(const TableReader& table, Column column);
[[nodiscard]] std::optional<double> longitude_in(const TableReader& table, Column column);

// A column's key with its unit, wherever the table gives that: depth_m for "Depth" above "m".
[[nodiscard]] std::string key_with_unit(const TableReader& table, std::size_t column);

}  // namespace fulmar
