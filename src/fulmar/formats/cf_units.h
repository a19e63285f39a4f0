#pragma once

#include <optional>
#include <string_view>

#include "fulmar/core/time.h"

// Units as the CF conventions spell them.

namespace fulmar {

struct CfTimeUnits {
  UnixTime epoch = 0;
  double unit_s = 1;
};

// Such as "hours since 1950-1-1 0:0:0 +1:00". Throws Error for other units, and for a model
// calendar such as 360_day, whose days are not real dates.
[[nodiscard]] CfTimeUnits parse_cf_time_units(std::string_view units, std::string_view calendar);

// What one of these units is in metres, or in metres per second. Empty for any other unit.
[[nodiscard]] std::optional<double> metres_in(std::string_view units);
[[nodiscard]] std::optional<double> metres_per_second_in(std::string_view units);

}  // namespace fulmar
