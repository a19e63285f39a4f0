#include "fulmar/formats/cf_units.h"

#include <map>
#include <regex>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr std::size_t kLongestUnits = 100;

// Looks a unit up in the singular or the plural.
std::optional<double> factor_of(std::string unit, const std::map<std::string, double>& factors) {
  if (!factors.contains(unit) && unit.ends_with('s')) unit.pop_back();
  const auto found = factors.find(unit);
  return found == factors.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> seconds_in(const std::string& unit) {
  return factor_of(unit, {{"nanosecond", 1e-9},
                          {"microsecond", 1e-6},
                          {"millisecond", 1e-3},
                          {"ms", 1e-3},
                          {"second", 1},
                          {"sec", 1},
                          {"s", 1},
                          {"minute", 60},
                          {"min", 60},
                          {"hour", 3600},
                          {"hr", 3600},
                          {"h", 3600},
                          {"day", 86400},
                          {"d", 86400}});
}

}  // namespace

CfTimeUnits parse_cf_time_units(std::string_view units, std::string_view calendar) {
  const std::string kind = to_lower(trim(calendar));
  const bool mixed = kind.empty() || kind == "standard" || kind == "gregorian";
  if (!mixed && kind != "proleptic_gregorian" && kind != "gregorian_proleptic") {
    throw Error("the calendar '{}' does not give real dates; only the standard one does", calendar);
  }
  static const std::regex pattern(R"((\w+) +since +(\d{1,4})-(\d\d?)-(\d\d?))"
                                  R"((?:[ t]+(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?)"
                                  R"( *(?:z|utc|gmt)? *(?:([+-]?)(\d\d?):?(\d\d)?)?)");
  const std::string text = to_lower(trim(units));
  std::smatch parts;
  if (text.size() > kLongestUnits || !std::regex_match(text, parts, pattern) ||
      !seconds_in(parts[1])) {
    throw Error("unknown time units '{}'; expected the like of 'hours since 2020-01-01'", units);
  }
  const auto number = [&](int part) { return parts[part].matched ? std::stod(parts[part]) : 0; };
  const auto whole = [&](int part) { return static_cast<int>(number(part)); };
  UnixTime epoch = utc_time(whole(2), whole(3), whole(4), whole(5), whole(6), number(7));
  if (mixed && epoch < utc_time(1582, 10, 15)) {  // The standard calendar is Julian until then.
    const int year = whole(2) - (whole(3) <= 2 ? 1 : 0);
    const int skipped_leap_days = year / 100 - year / 400 - 2;
    epoch += 86400.0 * skipped_leap_days;
  }
  epoch -= (parts[8] == "-" ? -1 : 1) * (3600 * number(9) + 60 * number(10));
  return {epoch, *seconds_in(parts[1])};
}

std::optional<double> metres_in(std::string_view units) {
  return factor_of(to_lower(trim(units)), {{"m", 1},
                                           {"meter", 1},
                                           {"metre", 1},
                                           {"km", 1e3},
                                           {"kilometer", 1e3},
                                           {"kilometre", 1e3},
                                           {"cm", 0.01},
                                           {"centimeter", 0.01},
                                           {"centimetre", 0.01},
                                           {"mm", 1e-3},
                                           {"millimeter", 1e-3},
                                           {"millimetre", 1e-3}});
}

std::optional<double> metres_per_second_in(std::string_view units) {
  const std::string text = to_lower(trim(units));
  if (const auto knots = factor_of(text, {{"knot", 1852.0 / 3600}, {"kt", 1852.0 / 3600}})) {
    return knots;
  }
  static const std::regex quotient(R"(([a-z]+)(?: */ *| per )([a-z]+))");
  static const std::regex product(R"(([a-z]+)[ .*]+([a-z]+)(?:\^|\*\*)?-1)");
  std::smatch parts;
  if (text.size() > kLongestUnits ||
      !(std::regex_match(text, parts, quotient) || std::regex_match(text, parts, product))) {
    return std::nullopt;
  }
  const auto metres = metres_in(parts.str(1));
  const auto seconds = seconds_in(parts[2]);
  return metres && seconds ? std::optional(*metres / *seconds) : std::nullopt;
}

}  // namespace fulmar
