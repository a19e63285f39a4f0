#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace fulmar {

// One value in a table. An absent or non-finite number is an empty cell.
struct Cell {
  Cell() = default;
  Cell(std::nullopt_t /*empty*/) {}
  Cell(bool flag) : value(flag) {}
  template <std::integral Integer>
  Cell(Integer number) : value(static_cast<std::int64_t>(number)) {}
  Cell(double number);
  Cell(std::string text) : value(std::move(text)) {}
  Cell(std::string_view text) : value(std::string(text)) {}
  Cell(const char* text) : value(std::string(text)) {}
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell(*maybe) : Cell()) {}

  // Numbers get ten significant digits: a millimetre in a position, and no binary noise.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;

  std::variant<std::monostate, bool, std::int64_t, double, std::string> value;
};

// Takes a table row by row, so that no table has to fit in memory.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual void columns(const std::vector<std::string>& names) = 0;
  virtual void row(const std::vector<Cell>& cells) = 0;
};

// Text that a spreadsheet would run as a formula gets a leading apostrophe. Reading removes it.
[[nodiscard]] std::string guard_formula(std::string_view text);
[[nodiscard]] std::string_view unguard_formula(std::string_view text);

// RFC 4180, with guarded text.
class CsvWriter : public TableSink {
 public:
  explicit CsvWriter(std::ostream& stream, char separator = ',')
      : stream_(stream), separator_(separator) {}

  void columns(const std::vector<std::string>& names) override;
  void row(const std::vector<Cell>& cells) override;

 private:
  std::ostream& stream_;
  char separator_;
};

// A JSON array with an object for each row. `finish` closes it.
class JsonRowWriter : public TableSink {
 public:
  explicit JsonRowWriter(std::ostream& stream) : stream_(stream) {}

  void columns(const std::vector<std::string>& names) override;
  void row(const std::vector<Cell>& cells) override;
  void finish();

 private:
  std::ostream& stream_;
  std::vector<std::string> keys_;
  bool started_ = false;
};

}  // namespace fulmar
