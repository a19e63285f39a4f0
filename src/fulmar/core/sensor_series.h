#pragma once

#include <string>
#include <vector>

#include "fulmar/core/time.h"

namespace fulmar {

// One quantity over time, from a navigation or sensor log. The name ends in its unit. These names
// have a meaning: depth_m, latitude, longitude, temperature_c, salinity_psu, chlorophyll_mg_m3.
struct SensorSeries {
  std::string name;
  std::vector<UnixTime> times;  // Ascending.
  std::vector<double> values;
};

}  // namespace fulmar
