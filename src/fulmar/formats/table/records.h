#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "fulmar/formats/table_reader.h"

namespace fulmar {

// As a separator, makes each line one cell, quotes and all.
inline constexpr char kWholeLines = '\n';

// Splits a stream into records of cells, which knows nothing of headers or numbers.
class RecordScanner {
 public:
  RecordScanner(const TableSource& source, char separator, std::size_t skip_lines);

  // Blank records too. Cells are trimmed, unquoted UTF-8, and valid until the next call.
  bool next();
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::size_t line() const { return line_; }
  // Whether nothing but blanks and separators follows the record.
  [[nodiscard]] bool is_last() const;

 private:
  void refill();
  bool split_record();
  bool take_quoted(const char*& cursor, const char* end);

  Path name_;
  ReadBytes read_;
  char separator_;
  std::string buffer_;
  std::size_t position_ = 0;
  bool exhausted_ = false;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
  std::vector<std::string_view> cells_;
  std::deque<std::string> rewritten_;  // Cells that differ from their bytes in the buffer.
};

// Instrument software and spreadsheets on Windows write Latin-1, which is also what EcoTaxa
// prescribes for tables without a byte-order mark. Text that is valid UTF-8 stays as it is.
[[nodiscard]] std::string as_utf8(std::string_view text);

}  // namespace fulmar
