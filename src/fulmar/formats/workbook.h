#pragma once

#include "fulmar/formats/table_reader.h"

namespace fulmar {

// The first sheet of an .xlsx file, or any other file as it is. A date in a sheet stays the number
// that Excel stores, so this is for tables without dates.
[[nodiscard]] TableSource table_in_file_or_workbook(const Path& file);

}  // namespace fulmar
