#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fulmar/core/error.h"
#include "fulmar/core/files.h"
#include "fulmar/core/parse_time.h"

namespace fulmar {

// Fills some of the buffer and says how much; 0 is the end.
using ReadBytes = std::function<std::size_t(std::span<char>)>;

// Where a table's bytes come from. `open` starts at the first byte, and is called again when a
// value such as 01/02/2024 or 1,234 has to be settled from the rest of its column.
struct TableSource {
  Path name;  // For messages.
  std::function<ReadBytes()> open;
};

[[nodiscard]] TableSource table_in_file(const Path& file);
[[nodiscard]] TableSource table_in_bytes(Path name, std::string bytes);

struct TableOptions {
  // Column names to expect. They tell the header from titles and notes above it. Without any, the
  // header is the first of the fullest rows of text above the data.
  std::vector<std::string> expected;
  bool has_header = true;  // If not, every row is data, and rows may have any width.
  char separator = 0;      // 0 tries tab, semicolon, comma and bar. ' ' is any run of blanks.
  std::size_t skip_lines = 0;
  DateOrder date_order = DateOrder::kUnknown;
  std::vector<std::string> units;  // By column, for formats that give them above the header.
};

// A column's position. An absent column reads as empty cells.
using Column = std::optional<std::size_t>;

// The one reader for tables, a row at a time in constant memory:
//
//   TableReader table(file, {.expected = {"time", "depth_m"}});
//   const Column time = table.require({"time", "timestamp"}), depth = table.find({"depth_m"});
//   while (table.next()) use(table.required_time(time), table.number(depth));
//
// It takes tables as spreadsheets save them: any line end, RFC 4180 quotes, titles and comments
// above the header, a row of units below it, empty rows, a last row of totals, short rows, decimal
// commas and thousands marks. Every failure is a FileError that names the line.
class TableReader {
 public:
  explicit TableReader(TableSource source, TableOptions options = {});
  explicit TableReader(const Path& file, TableOptions options = {});
  TableReader(TableReader&&) noexcept;
  ~TableReader();

  [[nodiscard]] const Path& file() const;
  [[nodiscard]] const std::vector<std::string>& names() const;  // As written, trimmed.
  // From the row of units, or else from brackets that end the name. Empty if there is none.
  [[nodiscard]] std::string_view unit(Column column) const;

  // The first of these names that the table has. Letter case, spaces and punctuation do not count,
  // so depth_m finds "Depth (m)"; nor does a unit that changes nothing, as in "Time (UTC)".
  [[nodiscard]] Column find(const std::vector<std::string_view>& aliases) const;
  [[nodiscard]] std::size_t require(const std::vector<std::string_view>& aliases) const;

  // Moves to the next row of data. What the last one handed out is then no longer valid.
  bool next();
  [[nodiscard]] std::size_t line() const;   // Where the row starts, from 1.
  [[nodiscard]] std::size_t width() const;  // Cells in this row.

  // Trimmed UTF-8, without the apostrophe that guards a formula.
  [[nodiscard]] std::string_view text(Column column) const;

  // Empty for an empty cell, NA, NaN, n/a, null and the like. Anything else unreadable throws.
  [[nodiscard]] std::optional<double> number(Column column) const;
  [[nodiscard]] std::optional<std::int64_t> integer(Column column) const;
  // See parse_time. `clock` is a second column, for tables that keep the time of day apart.
  [[nodiscard]] std::optional<UnixTime> time(Column column, Column clock = {}) const;
  // For cells that may hold anything: empty unless the cell is clearly a number.
  [[nodiscard]] std::optional<double> number_if_any(Column column) const;

  [[nodiscard]] double required_number(Column column) const;
  [[nodiscard]] UnixTime required_time(Column column, Column clock = {}) const;

  // Reads "FILE: line N: cause". Throw it, or pass on its text as a warning.
  template <class... Args>
  [[nodiscard]] FileError error(fmt::format_string<Args...> format, Args&&... args) const {
    return FileError(file(), "line {}: {}", line(),
                     fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A column's name in lower case with single underscores: "Size (µm)" is size_um.
[[nodiscard]] std::string column_key(std::string_view name);

// Whether a cell says "no value": empty, NA, NaN, n/a, null, none or a dash.
[[nodiscard]] bool is_missing(std::string_view cell);

}  // namespace fulmar
