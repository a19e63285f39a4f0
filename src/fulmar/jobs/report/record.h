#pragma once

// The sections that say how far the results can be trusted.

#include "fulmar/store/survey.h"

namespace fulmar {

// Which frames counted and why the others did not, and light, noise and load along the run.
// `objects` has a count for each parcel.
[[nodiscard]] std::string health_json(const Survey& survey, std::span<const std::int64_t> objects);

// The commands, settings, models and calibrations behind the data.
[[nodiscard]] std::string provenance_json(const Survey& survey);

}  // namespace fulmar
