#include "fulmar/formats/table/quantities.h"

#include <algorithm>
#include <cmath>
#include <regex>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

std::optional<double> degrees_in(const TableReader& table, Column column, double low, double high) {
  const std::string_view cell = table.text(column);
  if (is_missing(cell)) return std::nullopt;
  // No angle has thousands, so a lone mark is always decimal, and 17 030 is degrees and minutes.
  auto degrees = parse_number(cell);
  if (!degrees) degrees = parse_degrees(cell);
  if (!degrees) degrees = table.number(column);
  if (*degrees == -999 || *degrees == -9999) return std::nullopt;
  if (*degrees < low || *degrees > high) {
    throw table.error("{} \"{}\" is not between {} and {} degrees", table.names()[*column], cell,
                      low, high);
  }
  return degrees;
}

}  // namespace

std::optional<double> parse_degrees(std::string_view text) {
  static const std::regex pattern(
      R"(([nsew+-]?) *(\d+(?:\.\d+)?)(?:(?:°|º|:| )+(?:(\d+(?:\.\d+)?))"
      R"((?:(?:'|′|’|:| )+(?:(\d+(?:\.\d+)?)(?:"|″|'')?)?)?)?)? *([nsew]?))");
  if (text.size() > 40) return std::nullopt;
  std::string lower = to_lower(trim(text));
  std::ranges::replace(lower, ',', '.');
  std::smatch match;
  if (!std::regex_match(lower, match, pattern) ||
      (match[1].length() > 0 && match[5].length() > 0)) {
    return std::nullopt;
  }
  const auto part = [&](int index) { return parse_number(match.str(index)).value_or(0); };
  if (part(3) >= 60 || part(4) >= 60) return std::nullopt;
  const bool negative = (match.str(1) + match.str(5)).find_first_of("-sw") == 0;
  return (negative ? -1 : 1) * (part(2) + part(3) / 60 + part(4) / 3600);
}

std::optional<double> latitude_in(const TableReader& table, Column column) {
  return degrees_in(table, column, -90, 90);
}

std::optional<double> longitude_in(const TableReader& table, Column column) {
  const auto degrees = degrees_in(table, column, -180, 360);
  return degrees > 180 ? *degrees - 360 : degrees;
}

std::string key_with_unit(const TableReader& table, std::size_t column) {
  const std::string key = column_key(table.names()[column]);
  const std::string unit = column_key(table.unit(column));
  return unit.empty() || key.ends_with('_' + unit) ? key : key + '_' + unit;
}

}  // namespace fulmar
