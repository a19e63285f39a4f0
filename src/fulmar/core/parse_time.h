#pragma once

#include <optional>
#include <string_view>

#include "fulmar/core/time.h"

namespace fulmar {

// Which of the first two numbers in 01/02/2024 is the day.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst };

// A date, with or without a time of day, as people and programs write it:
//   2024-03-01T10:00:05.25+01:00   2024/03/01 10:00   20240301T100005   20240301-1000   20240301
//   1 Mar 2024   March 1, 2024 10:00 PM   1.3.2024 (day first)   13/03/2024   3/13/24
//   1709287205.25 (seconds since 1970, or milli-, micro- or nanoseconds)
// A time without a zone is UTC. Throws Error, quoting the text, for anything else, and for a date
// that reads two ways while `order` is unknown.
[[nodiscard]] UnixTime parse_time(std::string_view text, DateOrder order = DateOrder::kUnknown);

// The order that this one date proves, as 13/03/2024 does. A column's dates together settle it.
[[nodiscard]] DateOrder proven_date_order(std::string_view text);

// Whether the text is a date such as 01/02/2024, whose meaning depends on the order.
[[nodiscard]] bool needs_date_order(std::string_view text);

}  // namespace fulmar
