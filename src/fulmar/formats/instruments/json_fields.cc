#include "fulmar/formats/instruments/json_fields.h"

#include <cmath>

#include "fulmar/core/digits.h"
#include "fulmar/core/table.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && is_digit(text[1]);
}

// Digits with a sign and a point at most, as JSON writes them.
bool is_plain_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || text.size() > 40 || !is_digit(text.front()) || !is_digit(text.back())) {
    return false;
  }
  int others = 0, points = 0;
  for (const char letter : text) {
    others += is_digit(letter) ? 0 : 1;
    points += letter == '.' ? 1 : 0;
  }
  return others == points && points <= 1 && !has_leading_zero(text);
}

}  // namespace

JsonKey::JsonKey(std::string_view name) : quoted(Cell(name).json() + ':') {}

void JsonFields::add_json(const JsonKey& key, std::string_view json) {
  if (json_.empty()) {
    json_ = '{';
  } else {
    json_.back() = ',';
  }
  json_.append(key.quoted).append(json).push_back('}');
}

void JsonFields::add(const JsonKey& key, double number) {
  if (std::isfinite(number)) add_json(key, fmt::format("{}", number));
}

void JsonFields::add_text(const JsonKey& key, std::string_view text) {
  if (!text.empty()) add_json(key, Cell(text).json());
}

void JsonFields::add(const JsonKey& key, std::string_view written) {
  is_plain_number(written) ? add_json(key, written) : add_text(key, written);
}

void JsonFields::add(const JsonKey& key, const TableReader& table, std::size_t column) {
  const std::string_view cell = table.text(column);
  if (is_plain_number(cell)) return add_json(key, cell);
  if (const auto number = table.number_if_any(column); number && !has_leading_zero(cell)) {
    return add(key, *number);
  }
  if (cell != "nan" && cell != "NaN") add_text(key, cell);
}

}  // namespace fulmar
