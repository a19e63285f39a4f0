#include "fulmar/core/parse_time.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

// Takes pieces off the front of lower-case text.
struct Scanner {
  std::string_view take_while(int (*belongs)(int)) {
    std::size_t count = 0;
    while (count < rest.size() && belongs(static_cast<unsigned char>(rest[count])) != 0) ++count;
    const auto taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  std::string_view digits() { return take_while(isdigit); }
  bool take(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }
  void skip(std::string_view marks) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(marks)));
  }
  // The place from 1 of a name that is written out or cut to three letters or more; 0 if none.
  int take_name(const auto& names) {
    Scanner ahead = *this;
    const auto word = ahead.take_while(isalpha);
    for (std::size_t index = 0; index < names.size() && word.size() >= 3; ++index) {
      if (!names[index].starts_with(word)) continue;
      *this = ahead;
      return index + 1;
    }
    return 0;
  }

  std::string_view rest;
};

// -1, which no field of a date accepts, unless there are one to four digits.
int value_of(std::string_view digits) {
  if (digits.empty() || digits.size() > 4) return -1;
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

int year_of(std::string_view digits) {
  const int value = value_of(digits);
  if (digits.size() == 2) return value + (value < 69 ? 2000 : 1900);  // As POSIX does.
  return digits.size() == 4 ? value : -1;
}

struct WrittenDate {
  int year = -1;
  int month = -1;
  int day = -1;
  bool may_swap = false;  // Day and month are given as if the day came first.
};

WrittenDate take_date(Scanner& text) {
  constexpr std::string_view kMarks = "-/., ";
  if (text.take_name(kWeekdays) != 0) text.skip(", ");
  const auto take_day = [&] {
    const auto digits = text.digits();
    text.take("st") || text.take("nd") || text.take("rd") || text.take("th");
    return digits;
  };
  if (const int month = text.take_name(kMonths)) {
    text.skip(kMarks);
    const int day = value_of(take_day());
    text.skip(kMarks);
    return {year_of(text.digits()), month, day};
  }
  const auto first = take_day();
  if (first.size() >= 8) {
    text.rest = {first.data() + 8, first.size() - 8 + text.rest.size()};
    return {value_of(first.substr(0, 4)), value_of(first.substr(4, 2)),
            value_of(first.substr(6, 2))};
  }
  const char mark = text.rest.empty() ? ' ' : text.rest.front();
  text.skip(kMarks);
  const int named_month = text.take_name(kMonths);
  const int middle = named_month != 0 ? named_month : value_of(text.digits());
  text.skip(kMarks);
  const auto last = text.digits();
  if (first.size() == 4) return {value_of(first), middle, value_of(last)};
  // In 24-03-01 the year could be at either end.
  if (named_month == 0 && mark != '/' && mark != '.' && last.size() != 4) return {};
  return {year_of(last), middle, value_of(first), named_month == 0 && mark != '.'};
}

struct Clock {
  int hour = 0;
  int minute = 0;
  double second = 0;
};

Clock take_clock(Scanner& text) {
  Clock clock;
  const auto first = text.digits();
  if (first.empty()) return clock;
  std::string_view seconds;
  bool has_minutes = true;
  if (first.size() == 4 || first.size() == 6) {
    clock = {value_of(first.substr(0, 2)), value_of(first.substr(2, 2))};
    seconds = first.substr(4);
  } else {
    clock.hour = value_of(first);
    has_minutes = text.take(":") || text.take(".");
    const auto minutes = has_minutes ? text.digits() : "00";
    clock.minute = minutes.size() == 2 ? value_of(minutes) : -1;
    if (text.take(":") || text.take(".")) seconds = text.digits();
  }
  if (!seconds.empty()) {
    const bool has_fraction = text.take(".") || text.take(",");
    clock.second =
        parse_number(fmt::format("{}.{}", seconds, has_fraction ? text.digits() : "")).value_or(-1);
  }
  text.skip(" ");
  const bool afternoon = text.take("pm") || text.take("p.m.");
  if (afternoon || text.take("am") || text.take("a.m.")) {
    clock.hour = clock.hour >= 0 && clock.hour <= 12 ? clock.hour % 12 + (afternoon ? 12 : 0) : -1;
  } else if (!has_minutes) {
    clock.hour = -1;
  }
  return clock;
}

// Seconds ahead of UTC. Empty for an offset that no zone has.
std::optional<int> take_zone(Scanner& text) {
  text.skip(" ");
  text.take("z") || text.take("utc") || text.take("gmt");
  const int sign = text.take("+") ? 1 : text.take("-") ? -1 : 0;
  if (sign == 0) return 0;
  const auto digits = text.digits();
  const int hours = value_of(digits.size() == 4 ? digits.substr(0, 2) : digits);
  const int minutes = digits.size() == 4 ? value_of(digits.substr(2))
                      : text.take(":")   ? value_of(text.digits())
                                         : 0;
  if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59) return std::nullopt;
  return sign * (hours * 3600 + minutes * 60);
}

// The ranges of the four units do not overlap between 1973 and 2100.
std::optional<UnixTime> since_1970(std::string_view text) {
  const auto number = parse_number(text);
  if (!number) return std::nullopt;
  const std::size_t digits = Scanner{text}.digits().size();
  const bool starts_with_year = text.starts_with("19") || text.starts_with("20");
  if (starts_with_year && (digits == 12 || digits == 14)) return std::nullopt;
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const double seconds = *number / per_second;
    if (seconds >= 1e8 && seconds < 4.1e9) return seconds;
  }
  return std::nullopt;
}

WrittenDate date_in(std::string_view text) {
  const std::string lower = to_lower(trim(text));
  Scanner scanner{lower};
  return take_date(scanner);
}

bool reads_two_ways(const WrittenDate& date) {
  return date.may_swap && date.day != date.month && std::min(date.day, date.month) >= 1 &&
         std::max(date.day, date.month) <= 12;
}

}  // namespace

UnixTime parse_time(std::string_view text, DateOrder order) {
  text = trim(text);
  if (const auto time = since_1970(text)) return *time;

  const std::string lower = to_lower(text);
  Scanner scanner{lower};
  WrittenDate date = take_date(scanner);
  scanner.skip("t_-, ");
  const Clock clock = take_clock(scanner);
  const auto offset = take_zone(scanner);
  if (!offset || !scanner.rest.empty() ||
      std::min({date.year, date.month, date.day, clock.hour, clock.minute}) < 0) {
    throw Error("\"{}\" is not a date and time; write it like 2024-03-01T10:00:00Z", text);
  }
  if (order == DateOrder::kUnknown) {
    if (reads_two_ways(date)) {
      throw Error("the date \"{}\" is ambiguous: write {}-{:02}-{:02} or {}-{:02}-{:02}", text,
                  date.year, date.month, date.day, date.year, date.day, date.month);
    }
    if (date.month > 12) order = DateOrder::kMonthFirst;
  }
  if (date.may_swap && order == DateOrder::kMonthFirst) std::swap(date.day, date.month);
  return utc_time(date.year, date.month, date.day, clock.hour, clock.minute, clock.second) -
         *offset;
}

DateOrder proven_date_order(std::string_view text) {
  const WrittenDate date = date_in(text);
  if (!date.may_swap || (date.day > 12) == (date.month > 12)) return DateOrder::kUnknown;
  return date.day > 12 ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

bool needs_date_order(std::string_view text) { return reads_two_ways(date_in(text)); }

}  // namespace fulmar
