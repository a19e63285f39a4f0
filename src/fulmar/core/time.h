#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace fulmar {

// Seconds since 1970-01-01T00:00:00Z. A double keeps microseconds until the year 2242.
using UnixTime = double;

[[nodiscard]] UnixTime now();

// Throws Error for a date or time of day that does not exist.
[[nodiscard]] UnixTime utc_time(int year, int month, int day, int hour = 0, int minute = 0,
                                double second = 0);

// ISO 8601 in UTC, such as 2020-04-23T09:23:32.048269Z. Whole seconds get no fraction.
[[nodiscard]] std::string format_time(UnixTime time);

// The first stamp shaped like 20200423T092332.048269 anywhere in a file name.
[[nodiscard]] std::optional<UnixTime> time_in_name(std::string_view name);

}  // namespace fulmar
