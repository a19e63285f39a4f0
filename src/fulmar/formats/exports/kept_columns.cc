#include "fulmar/formats/exports/kept_columns.h"

#include <utility>

namespace fulmar {

KeptColumns::KeptColumns(const std::deque<Dataset>& datasets, Of owner)
    : row_sql_(owner == Of::kObjects ? "SELECT key, value FROM object_details, json_each(extra) "
                                       "WHERE object_id = ? AND type != 'null'"
                                     : "SELECT key, value FROM samples, json_each(extra) "
                                       "WHERE samples.id = ? AND type != 'null'") {
  const std::string sql =
      std::string(
          "SELECT key, iif(type IN ('text', 'object', 'array'), length(value), NULL) FROM ") +
      (owner == Of::kObjects ? "object_details" : "samples") +
      ", json_each(extra) WHERE type != 'null'";
  std::string name;
  for (const Dataset& dataset : datasets) {
    for (Query query(dataset, sql); query.next();) {
      std::optional<std::size_t> length;
      query.read(name, length);
      const auto [entry, is_new] = by_name_.try_emplace(name, columns_.size());
      if (is_new) columns_.push_back({name});
      Column& column = columns_[entry->second];
      column.is_number = column.is_number && !length;
      column.longest_text = std::max(column.longest_text, length.value_or(0));
    }
  }
}

const std::vector<Cell>& KeptColumns::cells_of(const Dataset& dataset, RowId id) {
  const std::pair row(&dataset, id);
  if (columns_.empty() || std::exchange(last_row_, row) == row) return cells_;
  cells_.assign(columns_.size(), Cell());
  for (Query query(dataset, row_sql_, id); query.next();) {
    const std::size_t index = by_name_.at(query.get<std::string>());
    cells_[index] =
        columns_[index].is_number ? Cell(query.get<double>()) : query.get<std::string>();
  }
  return cells_;
}

}  // namespace fulmar
