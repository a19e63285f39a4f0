#include "fulmar/core/table.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>

#include "fulmar/core/dump_json.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

// Apostrophes are looked past, so that text which already starts with one comes back unchanged.
bool needs_guard(std::string_view text) {
  const auto first = text.find_first_not_of('\'');
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos &&
         !parse_number(text.substr(first));
}

}  // namespace

Cell::Cell(double number) {
  if (std::isfinite(number)) value = number;
}

std::string Cell::text() const {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:.10g}", *number);
  if (const auto* number = std::get_if<std::int64_t>(&value)) return fmt::to_string(*number);
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* words = std::get_if<std::string>(&value)) return *words;
  return "";
}

std::string Cell::json() const {
  if (const auto* words = std::get_if<std::string>(&value)) {
    return dump_json(nlohmann::json(*words));
  }
  return std::holds_alternative<std::monostate>(value) ? "null" : text();
}

std::string guard_formula(std::string_view text) {
  return needs_guard(text) ? fmt::format("'{}", text) : std::string(text);
}

std::string_view unguard_formula(std::string_view text) {
  return text.starts_with('\'') && needs_guard(text) ? text.substr(1) : text;
}

void CsvWriter::columns(const std::vector<std::string>& names) {
  row({names.begin(), names.end()});
}

void CsvWriter::row(const std::vector<Cell>& cells) {
  std::string line;
  for (const Cell& cell : cells) {
    if (&cell != cells.data()) line += separator_;
    const auto* words = std::get_if<std::string>(&cell.value);
    if (words == nullptr) {
      line += cell.text();
    } else if (words->find_first_of(",;\t\"\r\n") == std::string::npos) {
      line += guard_formula(*words);
    } else {
      line += '"';
      for (const char letter : guard_formula(*words)) line.append(letter == '"' ? 2 : 1, letter);
      line += '"';
    }
  }
  stream_ << line << '\n';
}

void JsonRowWriter::columns(const std::vector<std::string>& names) {
  for (const std::string& name : names) keys_.push_back(Cell(name).json() + ':');
}

void JsonRowWriter::row(const std::vector<Cell>& cells) {
  std::string line = started_ ? ",{" : "[{";
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (column > 0) line += ',';
    line += keys_.at(column) + cells[column].json();
  }
  stream_ << line << '}';
  started_ = true;
}

void JsonRowWriter::finish() { stream_ << (started_ ? "]" : "[]"); }

}  // namespace fulmar
