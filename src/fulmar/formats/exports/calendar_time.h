#pragma once

#include <optional>

#include "fulmar/core/time.h"

namespace fulmar {

// Frames that have only a frame rate are timed from 1970. Such a date must not be published.
[[nodiscard]] inline std::optional<UnixTime> calendar_time(std::optional<UnixTime> time) {
  constexpr double kYearS = 365 * 86400;
  return time >= 0 && time < kYearS ? std::nullopt : time;
}

}  // namespace fulmar
