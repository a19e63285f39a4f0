#pragma once

#include <vector>

#include "fulmar/core/sensor_series.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {

// The names by which a table's time column is known.
[[nodiscard]] const std::vector<std::string_view>& time_column_names();

// The column that holds the date, or date and time, and the one for the time of day if it is apart.
struct TimeColumns {
  Column date;
  Column clock;
};
[[nodiscard]] TimeColumns find_time_columns(const TableReader& table);

// One series for each numeric column, in the order of the rows. Throws FileError.
[[nodiscard]] std::vector<SensorSeries> read_sensor_table(
    const Path& file, DateOrder date_order = DateOrder::kUnknown);

}  // namespace fulmar
