#pragma once

#include <optional>
#include <string_view>

namespace fulmar {

// What a cell means if its decimal mark is a point, and if it is a comma. The other mark, or a
// space, may then set off thousands. 12,5 has one reading; 1,234 has two that differ.
struct NumberReadings {
  [[nodiscard]] bool any() const { return with_point || with_comma; }
  [[nodiscard]] bool differ() const { return with_point && with_comma && with_point != with_comma; }

  std::optional<double> with_point;
  std::optional<double> with_comma;
  bool has_thousands = false;
};

[[nodiscard]] NumberReadings number_readings(std::string_view cell);

// What the numbers with only one reading say about the marks in a column or a table.
struct MarkEvidence {
  void add(const NumberReadings& readings);

  bool decimal_point = false;
  bool decimal_comma = false;
  bool thousands = false;
};

// The decimal mark for a number with two readings, which holds `mark`. Empty if it stays open.
[[nodiscard]] std::optional<char> settle_decimal_mark(char mark, const MarkEvidence& column,
                                                      const MarkEvidence& table, char separator);

}  // namespace fulmar
