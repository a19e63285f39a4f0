#include "fulmar/formats/table_reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "fulmar/core/table.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/table/layout.h"
#include "fulmar/formats/table/numbers.h"
#include "fulmar/formats/table/records.h"

namespace fulmar {
namespace {

// Most tables show their decimal mark within this many rows, which spares a second full pass.
constexpr std::size_t kQuickSurveyRows = 1000;

bool is_one_of(std::string_view cell, std::initializer_list<std::string_view> words) {
  return cell.size() <= 12 && std::ranges::count(words, std::string_view(to_lower(cell))) > 0;
}

struct MarkSurvey {
  std::vector<MarkEvidence> columns;
  MarkEvidence table;
};

}  // namespace

struct TableReader::State {
  State(TableSource table_source, TableOptions table_options)
      : source(std::move(table_source)),
        options(std::move(table_options)),
        layout(find_layout(source, options)),
        records(from_the_top()) {}

  [[nodiscard]] RecordScanner from_the_top() const {
    return {source, layout.separator, layout.lines_before_data};
  }

  [[nodiscard]] std::string name_of(Column column) const {
    if (!column) return "a column that the table lacks";
    if (*column < layout.names.size()) return layout.names[*column];
    return fmt::format("column {}", *column + 1);
  }

  const MarkSurvey& mark_survey() {
    if (marks) return *marks;
    marks.emplace();
    RecordScanner rows = from_the_top();
    for (std::size_t count = 0; rows.next(); ++count) {
      if (count == kQuickSurveyRows && (marks->table.decimal_point || marks->table.decimal_comma)) {
        break;
      }
      marks->columns.resize(std::max(marks->columns.size(), rows.cells().size()));
      for (std::size_t index = 0; index < rows.cells().size(); ++index) {
        const NumberReadings readings = number_readings(rows.cells()[index]);
        marks->columns[index].add(readings);
        marks->table.add(readings);
      }
    }
    return *marks;
  }

  // Empty for a cell that is no number, and for one that could be either of two.
  std::optional<double> number(std::size_t column, std::string_view cell) {
    double value = 0;
    const auto [end, failure] = std::from_chars(cell.begin(), cell.end(), value);
    if (failure == std::errc() && end == cell.end()) {
      if (!std::isfinite(value)) return std::nullopt;
      const bool may_be_thousands = cell.size() > 4 && cell[cell.size() - 4] == '.';
      if (!may_be_thousands || layout.separator == ',' || !mark_survey().table.decimal_comma) {
        return value;
      }
    }
    const NumberReadings readings = number_readings(cell);
    if (!readings.differ()) return readings.with_point ? readings.with_point : readings.with_comma;
    const MarkSurvey& survey = mark_survey();
    const auto decimal = settle_decimal_mark(
        cell.find('.') == std::string_view::npos ? ',' : '.',
        column < survey.columns.size() ? survey.columns[column] : MarkEvidence(), survey.table,
        layout.separator);
    if (!decimal) return std::nullopt;
    return decimal == '.' ? readings.with_point : readings.with_comma;
  }

  // Unknown if the column's dates prove neither order, or both.
  DateOrder date_order(std::size_t column) {
    if (options.date_order != DateOrder::kUnknown) return options.date_order;
    const auto [known, is_new] = date_orders.try_emplace(column, DateOrder::kUnknown);
    if (!is_new) return known->second;
    for (RecordScanner rows = from_the_top(); rows.next();) {
      if (column >= rows.cells().size()) continue;
      const DateOrder proven = proven_date_order(rows.cells()[column]);
      if (proven == DateOrder::kUnknown || proven == known->second) continue;
      if (known->second != DateOrder::kUnknown) return known->second = DateOrder::kUnknown;
      known->second = proven;
    }
    return known->second;
  }

  TableSource source;
  TableOptions options;
  TableLayout layout;
  RecordScanner records;
  std::optional<MarkSurvey> marks;
  std::map<std::size_t, DateOrder> date_orders;
};

bool is_missing(std::string_view cell) {
  return is_one_of(cell, {"", "na", "nan", "-nan", "n/a", "#n/a", "null", "none", "nat", "-", "–"});
}

TableReader::TableReader(TableSource source, TableOptions options)
    : state_(std::make_unique<State>(std::move(source), std::move(options))) {
  if (state_->options.has_header && names().empty()) throw FileError(file(), "is empty");
}

TableReader::TableReader(const Path& file, TableOptions options)
    : TableReader(table_in_file(file), std::move(options)) {}
TableReader::TableReader(TableReader&&) noexcept = default;
TableReader::~TableReader() = default;

const Path& TableReader::file() const { return state_->source.name; }
const std::vector<std::string>& TableReader::names() const { return state_->layout.names; }
std::size_t TableReader::line() const { return state_->records.line(); }
std::size_t TableReader::width() const { return state_->records.cells().size(); }

std::string_view TableReader::unit(Column column) const {
  if (!column || *column >= names().size()) return {};
  return state_->layout.units[*column];
}

Column TableReader::find(const std::vector<std::string_view>& aliases) const {
  for (const std::string_view alias : aliases) {
    std::vector<std::size_t> exact, alike;
    for (std::size_t index = 0; index < names().size(); ++index) {
      if (names()[index] == alias) exact.push_back(index);
      if (answers_to(names()[index], unit(index), alias)) alike.push_back(index);
    }
    const auto& found = exact.empty() ? alike : exact;
    if (found.size() == 1) return found[0];
    if (found.size() > 1) {
      throw FileError(file(), "columns {} and {} are both called {}; rename or remove one",
                      found[0] + 1, found[1] + 1, alias);
    }
  }
  return std::nullopt;
}

std::size_t TableReader::require(const std::vector<std::string_view>& aliases) const {
  if (const Column column = find(aliases)) return *column;
  const auto shown = std::span(names()).first(std::min<std::size_t>(names().size(), 12));
  throw FileError(file(), "has no column called {}; its header reads: {:.400}{}", aliases.at(0),
                  fmt::format("{}", fmt::join(shown, ", ")),
                  shown.size() < names().size() ? ", ..." : "");
}

bool TableReader::next() {
  const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
  while (state_->records.next()) {
    const auto& cells = state_->records.cells();
    const auto first = std::ranges::find_if(cells, is_filled);
    if (first == cells.end()) continue;
    const bool is_note = first->starts_with("```") || first->starts_with("# ");
    if (is_note && std::none_of(first + 1, cells.end(), is_filled)) continue;
    if (!state_->options.has_header) return true;
    if (state_->records.is_last() && is_one_of(*first, {"total", "totals", "sum", "grand total"})) {
      continue;
    }
    for (std::size_t index = names().size(); index < cells.size(); ++index) {
      if (cells[index].empty()) continue;
      throw error("\"{:.60}\" in column {} has no header above it", cells[index], index + 1);
    }
    return true;
  }
  return false;
}

std::string_view TableReader::text(Column column) const {
  if (!column || *column >= width()) return {};
  return unguard_formula(state_->records.cells()[*column]);
}

std::optional<double> TableReader::number_if_any(Column column) const {
  const std::string_view cell = text(column);
  return cell.empty() ? std::nullopt : state_->number(*column, cell);
}

std::optional<double> TableReader::number(Column column) const {
  if (const auto value = number_if_any(column)) return value;
  const std::string_view cell = text(column);
  if (is_missing(cell)) return std::nullopt;
  if (number_readings(cell).differ()) {
    throw error(
        "{} \"{}\" is ambiguous, as its mark may be decimal or set off thousands; write it "
        "with a fourth decimal or without the mark",
        state_->name_of(column), cell);
  }
  // The column's own unit may be typed again beside the number.
  if (const auto space = cell.rfind(' '); space != std::string_view::npos) {
    const std::string typed = '_' + column_key(cell.substr(space));
    if (typed.size() > 1 && (column_key(state_->name_of(column)).ends_with(typed) ||
                             '_' + column_key(unit(column)) == typed)) {
      if (const auto value = state_->number(*column, cell.substr(0, space))) return value;
    }
  }
  throw error("{} \"{:.60}\" is not a number", state_->name_of(column), cell);
}

std::optional<std::int64_t> TableReader::integer(Column column) const {
  const std::string_view cell = text(column);
  std::int64_t whole = 0;
  const auto [end, failure] = std::from_chars(cell.begin(), cell.end(), whole);
  if (failure == std::errc() && end == cell.end()) return whole;
  const auto value = number(column);
  if (!value) return std::nullopt;
  if (std::trunc(*value) != *value || std::abs(*value) > 0x1p53) {
    throw error("{} \"{}\" is not a whole number", state_->name_of(column), cell);
  }
  return static_cast<std::int64_t>(*value);
}

std::optional<UnixTime> TableReader::time(Column column, Column clock) const {
  if (text(clock).size() > 15 && text(clock).find_first_of("-/") < 5) return time(clock);  // Dated.
  if (is_missing(text(column))) return std::nullopt;
  std::string written(text(column));
  if (const auto seconds = number_if_any(column); seconds > 1e8 && *seconds < 1e10) {
    return seconds;  // Read as a number, it may have a decimal comma.
  }
  if (!is_missing(text(clock))) written.append(" ").append(text(clock));
  const DateOrder order =
      needs_date_order(written) ? state_->date_order(*column) : DateOrder::kUnknown;
  try {
    return parse_time(written, order);
  } catch (const Error& failure) {
    throw error("{}: {:.300}", state_->name_of(column), failure.what());
  }
}

double TableReader::required_number(Column column) const {
  if (const auto value = number(column)) return *value;
  throw error("{} has no value", state_->name_of(column));
}

UnixTime TableReader::required_time(Column column, Column clock) const {
  if (const auto value = time(column, clock)) return *value;
  throw error("{} has no value", state_->name_of(column));
}

}  // namespace fulmar
