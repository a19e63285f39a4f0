#pragma once

#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/core/parse_time.h"
#include "fulmar/core/progress.h"
#include "fulmar/core/sensor_series.h"

namespace fulmar {

// Every quantity in a navigation or sensor log: a table with a time column (PyOPIA's auxiliary
// file is one), a Sea-Bird .cnv, or a log of an LSTS vehicle, whose damage `progress` is warned of.
// Known quantities get their usual names and units, whatever the file calls them; other numeric
// columns keep their own. Rows may come in any order, and a missing value is left out of its
// series. Throws FileError.
[[nodiscard]] std::vector<SensorSeries> read_sensor_log(const Path& file,
                                                        DateOrder date_order = DateOrder::kUnknown,
                                                        Progress* progress = nullptr);

}  // namespace fulmar
