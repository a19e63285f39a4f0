#pragma once

#include <string>
#include <vector>

#include "fulmar/formats/table_reader.h"

namespace fulmar {

// How a table is laid out, as its first rows show.
struct TableLayout {
  char separator = ',';
  std::vector<std::string> names;
  std::vector<std::string> units;  // As many as names.
  std::size_t lines_before_data = 0;
};

// Tries each separator, and keeps the one under which most expected names appear, then the one
// that gives a header as wide as the rows below it, then the one that gives the most cells.
[[nodiscard]] TableLayout find_layout(const TableSource& source, const TableOptions& options);

// Whether a column answers to a name. See TableReader::find.
[[nodiscard]] bool answers_to(std::string_view name, std::string_view unit, std::string_view alias);

}  // namespace fulmar
