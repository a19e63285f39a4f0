#pragma once

#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/core/sensor_series.h"

namespace fulmar {

// A Sea-Bird .cnv in text form. Temperatures come on the 1990 scale, and flagged values are left
// out. A row's time comes from a time column, else from the scan count of an SBE 9, else from the
// interval in seconds. A cast with none of these is stamped at its start, the rows 10 ms apart, so
// that its readings still pair up with their depths. Throws FileError.
[[nodiscard]] std::vector<SensorSeries> read_seabird(const Path& file);

}  // namespace fulmar
