#include "fulmar/formats/table/numbers.h"

#include <string>

#include "fulmar/core/digits.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

std::optional<double> reading(std::string_view cell, char decimal, bool& has_thousands) {
  const char other = decimal == '.' ? ',' : '.';
  std::string plain;
  if (cell.starts_with('-') || cell.starts_with('+')) {
    plain = cell.front();
    cell.remove_prefix(1);
  }
  const auto take_digits = [&] {
    const std::size_t count = leading_digits(cell).size();
    plain += cell.substr(0, count);
    cell.remove_prefix(count);
    return count;
  };
  const bool starts_with_zero = cell.starts_with('0');
  const std::size_t leading = take_digits();
  bool grouped = false;
  while (cell.starts_with(other) || cell.starts_with(' ') || cell.starts_with('\'')) {
    cell.remove_prefix(1);
    if (starts_with_zero || leading < 1 || leading > 3 || take_digits() != 3) return std::nullopt;
    grouped = true;
  }
  if (cell.starts_with(decimal)) {
    plain += '.';
    cell.remove_prefix(1);
    take_digits();
  }
  if (!cell.empty() && (grouped || (cell.front() != 'e' && cell.front() != 'E'))) {
    return std::nullopt;
  }
  const auto value = parse_number(plain.append(cell));
  has_thousands |= value && grouped;
  return value;
}

}  // namespace

NumberReadings number_readings(std::string_view cell) {
  constexpr std::string_view kMinus = "\u2212", kNarrowSpace = "\u202f";
  if (cell.empty() || cell.size() > 64 || (cell.front() > '9' && !cell.starts_with(kMinus))) {
    return {};
  }
  std::string text(cell);
  if (text.starts_with(kMinus)) text.replace(0, kMinus.size(), "-");
  for (std::size_t at = 0; (at = text.find(kNarrowSpace)) != std::string::npos;) {
    text.replace(at, kNarrowSpace.size(), " ");
  }
  NumberReadings readings;
  readings.with_point = reading(text, '.', readings.has_thousands);
  readings.with_comma = reading(text, ',', readings.has_thousands);
  return readings;
}

void MarkEvidence::add(const NumberReadings& readings) {
  if (readings.with_point.has_value() == readings.with_comma.has_value()) return;
  (readings.with_point ? decimal_point : decimal_comma) = true;
  thousands |= readings.has_thousands;
}

std::optional<char> settle_decimal_mark(char mark, const MarkEvidence& column,
                                        const MarkEvidence& table, char separator) {
  const char other = mark == '.' ? ',' : '.';
  const auto shows = [](const MarkEvidence& evidence, char decimal) {
    return decimal == '.' ? evidence.decimal_point : evidence.decimal_comma;
  };
  for (const MarkEvidence* evidence : {&column, &table}) {
    if (shows(*evidence, mark) && !shows(*evidence, other)) return mark;
    // One mark among the other kind may be a slip of typing, unless thousands are set off
    // elsewhere.
    if (shows(*evidence, other) && !shows(*evidence, mark)) {
      return table.thousands ? std::optional(other) : std::nullopt;
    }
  }
  // Spreadsheets separate by semicolons because the comma is their decimal mark.
  if (!table.thousands && (mark == '.' || separator == ';')) return mark;
  return std::nullopt;
}

}  // namespace fulmar
