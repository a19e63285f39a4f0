#pragma once

// A table whose columns have types, for files that store it column by column.

#include <functional>

#include "fulmar/core/files.h"

namespace fulmar {

enum class ColumnType { kText, kNumber, kInteger, kFlag, kTime };

// Some rows of one column. All but text are held as numbers, with NaN for no value.
struct TypedColumn {
  std::string name;
  ColumnType type = ColumnType::kNumber;
  std::string unit;  // As CF spells it.
  std::vector<double> numbers;
  std::vector<std::string> texts;  // Empty text is no value.
};

using TakeRows = std::function<void(const std::vector<TypedColumn>&)>;

// Calls its argument with one batch of rows after another, and at least once.
using RowBatches = std::function<void(const TakeRows&)>;

// In the module "parquet".
extern "C" void fulmar_write_parquet(const Path& file, const RowBatches& batches);

}  // namespace fulmar
