#pragma once

// The columns that an import did not know and kept in `extra`, as columns again.

#include <deque>
#include <unordered_map>

#include "fulmar/core/table.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

class KeptColumns {
 public:
  enum class Of { kObjects, kSamples };

  struct Column {
    std::string name;
    bool is_number = true;  // Wherever it has a value.
    std::size_t longest_text = 0;
  };

  // Reads through every `extra` once.
  KeptColumns(const std::deque<Dataset>& datasets, Of owner);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }

  // A cell for each column, valid until the next call.
  [[nodiscard]] const std::vector<Cell>& cells_of(const Dataset& dataset, RowId id);

 private:
  std::string_view row_sql_;
  std::vector<Column> columns_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::pair<const Dataset*, RowId> last_row_;
  std::vector<Cell> cells_;
};

}  // namespace fulmar
