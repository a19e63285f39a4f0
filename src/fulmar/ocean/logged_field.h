#pragma once

#include "fulmar/ocean/current_field.h"
#include "fulmar/ocean/current_history.h"

namespace fulmar {

// The smoothed currents of a log, with their uncertainty, as a field that reaches 200 km and
// kLongestForecastS beyond it. A log that does not say where it was gives the same current
// everywhere around `elsewhere`.
[[nodiscard]] std::unique_ptr<CurrentField> logged_field(CurrentHistory history,
                                                         GeoPoint elsewhere);

}  // namespace fulmar
