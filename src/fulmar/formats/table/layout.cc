#include "fulmar/formats/table/layout.h"

#include <algorithm>
#include <cctype>
#include <exception>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "fulmar/core/text.h"
#include "fulmar/formats/table/numbers.h"
#include "fulmar/formats/table/records.h"

namespace fulmar {
namespace {

constexpr std::size_t kSampleRows = 200;

struct SampleRow {
  std::vector<std::string> cells;
  std::size_t line = 0;
  std::size_t filled = 0;
  std::size_t values = 0;  // Cells that are numbers or dates.
  bool is_comment = false;
};

std::string compact_key(std::string_view name) {
  std::string key = column_key(name);
  std::erase(key, '_');
  return key;
}

// "Depth (m)" is {"Depth", "m"}.
std::pair<std::string_view, std::string_view> split_unit(std::string_view name) {
  const auto open = name.ends_with(')')   ? name.rfind('(')
                    : name.ends_with(']') ? name.rfind('[')
                                          : std::string_view::npos;
  if (open == std::string_view::npos) return {name, {}};
  return {trim(name.substr(0, open)), trim(name.substr(open + 1, name.size() - open - 2))};
}

bool changes_nothing(std::string_view unit) {
  static const std::set<std::string> kNeutral = {
      "",     "utc",          "gmt",         "iso8601",        "n",  "e",
      "deg",  "degree",       "degrees",     "decimaldegrees", "dd", "degn",
      "dege", "degreesnorth", "degreeseast", "wgs84"};
  return kNeutral.contains(compact_key(unit));
}

bool is_unit(std::string_view cell) {
  static const std::set<std::string> kUnits = {
      "m",      "mm",     "um",      "cm",       "km",    "ft",      "px",   "s",       "h",
      "ms",     "l",      "ml",      "m2",       "m3",    "c",       "degc", "celsius", "k",
      "psu",    "dbar",   "db",      "bar",      "rad",   "ntu",     "ftu",  "v",       "mgm3",
      "ugl",    "mgl",    "sm",      "mscm",     "kgm3",  "percent", "kg",   "g",       "mg",
      "metres", "meters", "seconds", "yyyymmdd", "hhmmss"};
  return split_unit(cell).first.empty() || changes_nothing(cell) ||
         kUnits.contains(compact_key(cell));
}

bool is_value(std::string_view cell) {
  const bool is_date = cell.size() >= 6 && cell.front() >= '0' && cell.front() <= '9' &&
                       cell.find_first_not_of("0123456789-/.:+ TZ") == std::string_view::npos;
  return is_date || number_readings(cell).any();
}

// Each cell is a unit, or at least a word where later rows have numbers.
bool is_unit_row(const SampleRow& row, std::span<const SampleRow> below) {
  const auto bracketed = std::ranges::count_if(row.cells, [](const std::string& cell) {
    return cell.starts_with('[') && cell.ends_with(']');
  });
  if (row.values == 0 && std::cmp_greater(bracketed * 2, row.filled)) return true;
  bool has_unit = false;
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    const std::string& cell = row.cells[index];
    if (cell.empty()) continue;
    const bool above_value = std::ranges::any_of(below, [&](const SampleRow& later) {
      return index < later.cells.size() && is_value(later.cells[index]);
    });
    if (!is_unit(cell) && !above_value) return false;
    // Text in another script has no key, and a lone letter may well be data.
    has_unit |= is_unit(cell) && (above_value || split_unit(cell).first.empty() ||
                                  (below.empty() && cell.size() > 1));
  }
  return has_unit && row.values == 0;
}

std::vector<SampleRow> sample_rows(const TableSource& source, char separator, std::size_t skip) {
  RecordScanner scanner(source, separator, skip);
  std::vector<SampleRow> rows;
  while (rows.size() < kSampleRows && scanner.next()) {
    SampleRow row{{scanner.cells().begin(), scanner.cells().end()}, scanner.line()};
    row.filled = row.cells.size() - std::ranges::count(row.cells, "");
    if (row.filled == 0 || row.cells[0].starts_with("```") || row.cells[0].starts_with("sep=")) {
      continue;
    }
    row.values = std::ranges::count_if(row.cells, is_value);
    row.is_comment = row.cells[0].starts_with('#') || row.cells[0].starts_with("% ");
    rows.push_back(std::move(row));
  }
  return rows;
}

struct Candidate {
  TableLayout layout;
  std::tuple<std::size_t, int, std::size_t> merit;  // Expected names, fit of the header, cells.
};

std::size_t expected_names_in(const SampleRow& row, const std::set<std::string>& expected) {
  if (expected.empty() || row.values * 2 > row.filled) return 0;
  return std::ranges::count_if(row.cells, [&](const std::string& cell) {
    return expected.contains(compact_key(cell)) ||
           expected.contains(compact_key(split_unit(cell).first));
  });
}

Candidate try_separator(const TableSource& source, const TableOptions& options, char separator) {
  const std::vector<SampleRow> rows = sample_rows(source, separator, options.skip_lines);
  Candidate candidate{{.separator = separator, .lines_before_data = options.skip_lines}};
  if (rows.empty()) return candidate;

  std::map<std::size_t, std::size_t> cells_by_width;
  for (const SampleRow& row : rows) {
    cells_by_width[row.cells.size()] += row.is_comment ? 0 : row.cells.size();
  }
  const auto [width, cells] = *std::ranges::max_element(
      cells_by_width, {}, [](const auto& entry) { return std::pair(entry.second, entry.first); });
  candidate.merit = {0, 0, width > 1 ? cells : 0};
  if (!options.has_header) return candidate;

  std::set<std::string> expected;
  for (const std::string& name : options.expected) expected.insert(compact_key(name));
  std::size_t header = 0;
  std::tuple<std::size_t, bool, std::size_t, bool> best;
  bool below_data = false;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const SampleRow& row = rows[index];
    const std::size_t matches = expected_names_in(row, expected);
    const bool is_text = row.values == 0 && !below_data;
    const std::tuple merit(matches, is_text, is_text ? std::min(row.filled, width) : 0,
                           !row.is_comment);
    if (merit > best) std::tie(best, header) = std::pair(merit, index);
    below_data |= !row.is_comment && row.values > 0 && row.filled > 2 && row.filled * 2 > width;
  }

  TableLayout& layout = candidate.layout;
  layout.names = rows[header].cells;
  while (layout.names.back().empty()) layout.names.pop_back();
  for (const std::string& name : layout.names) layout.units.emplace_back(split_unit(name).second);
  std::copy_n(options.units.begin(), std::min(options.units.size(), layout.units.size()),
              layout.units.begin());
  std::size_t data = header + 1;
  if (data < rows.size() && is_unit_row(rows[data], std::span(rows).subspan(data + 1))) {
    for (std::size_t index = 0; index < std::min(layout.names.size(), rows[data].cells.size());
         ++index) {
      const auto [bare, bracketed] = split_unit(rows[data].cells[index]);
      const auto unit = bare.empty() ? bracketed : std::string_view(rows[data].cells[index]);
      if (!is_missing(unit)) layout.units[index] = unit;
    }
    ++data;
  }
  layout.lines_before_data = data < rows.size() ? rows[data].line - 1 : SIZE_MAX;
  std::get<0>(candidate.merit) = std::get<0>(best);
  if (width > 1 && rows[header].values == 0 && rows[header].cells.size() == width &&
      cells > width) {
    std::get<1>(candidate.merit) = data < rows.size() && rows[data].values > 0 ? 2 : 1;
  }
  return candidate;
}

}  // namespace

std::string column_key(std::string_view name) {
  static const std::vector<std::pair<std::string_view, std::string_view>> kSpelt = {
      {"µ", "u"}, {"μ", "u"}, {"²", "2"}, {"³", "3"}, {"°", ""}, {"^", ""}, {"%", "_percent_"}};
  std::string key;
  const auto add = [&](unsigned char letter) {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      key += static_cast<char>(std::tolower(letter));
    } else if (!key.empty() && key.back() != '_') {
      key += '_';
    }
  };
  while (!name.empty()) {
    const auto spelt = std::ranges::find_if(
        kSpelt, [&](const auto& pair) { return name.starts_with(pair.first); });
    std::ranges::for_each(spelt == kSpelt.end() ? name.substr(0, 1) : spelt->second, add);
    name.remove_prefix(spelt == kSpelt.end() ? 1 : spelt->first.size());
  }
  if (key.ends_with('_')) key.pop_back();
  return key;
}

bool answers_to(std::string_view name, std::string_view unit, std::string_view alias) {
  const std::string wanted = compact_key(alias);
  const std::string bare = compact_key(split_unit(name).first);
  return !wanted.empty() && (compact_key(name) == wanted || bare + compact_key(unit) == wanted ||
                             (bare == wanted && changes_nothing(unit)));
}

TableLayout find_layout(const TableSource& source, const TableOptions& options) {
  if (options.separator != 0) return try_separator(source, options, options.separator).layout;
  std::optional<Candidate> best;
  std::exception_ptr failure;
  for (const char separator : {'\t', ';', ',', '|'}) {
    try {
      Candidate candidate = try_separator(source, options, separator);
      if (!best || candidate.merit > best->merit) best = std::move(candidate);
    } catch (const Error&) {
      failure = std::current_exception();  // Perhaps only the wrong separator leaves a quote open.
    }
  }
  if (failure && (!best || best->layout.names.size() < 2)) std::rethrow_exception(failure);
  return best->layout;
}

}  // namespace fulmar
