#include "fulmar/ecology/binning.h"

#include <chrono>
#include <cmath>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

[[noreturn]] void refuse(std::string_view word) {
  throw UsageError(
      "--by takes depth:METRES, time:SECONDS (or 10min, 1h, 1d, month, year), profile, direction, "
      "sample, frame or label, not \"{}\"",
      word);
}

// A positive number and one of the units, times that unit's factor. No number means 1.
std::optional<double> amount(std::string_view text,
                             std::initializer_list<std::pair<std::string_view, double>> units) {
  constexpr double kSmallest = 1e-3;
  for (const auto& [unit, factor] : units) {
    if (!text.ends_with(unit)) continue;
    const auto number = text == unit ? 1 : parse_number(text.substr(0, text.size() - unit.size()));
    if (number && *number >= kSmallest && *number <= 1e9) return *number * factor;
  }
  return {};
}

void parse_time_step(std::string_view word, std::string_view text, Grouping& grouping) {
  grouping.time_months.reset();
  grouping.time_s =
      amount(text.empty() ? "min" : text,
             {{"", 1}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}, {"day", 86400}});
  if (grouping.time_s) return;
  const auto months = amount(text, {{"month", 1}, {"year", 12}});
  if (!months || *months != std::floor(*months) || *months > 12000) refuse(word);
  grouping.time_months = static_cast<int>(*months);
}

struct Cast {
  int number = 0;
  int direction = 0;
};

// A cast ends at its extreme depth, once the depth has come back from there by `turn_m`.
std::vector<Cast> find_casts(std::span<const Parcel> parcels, double turn_m) {
  std::vector<Cast> casts(parcels.size());
  Cast cast;
  std::size_t first = 0;  // Of the sample.
  std::optional<std::size_t> top;
  std::optional<std::size_t> bottom;
  for (std::size_t index = 0; index < parcels.size(); ++index) {
    if (index == 0 || parcels[index].sample != parcels[first].sample) {
      cast = {cast.number + 1, 0};
      first = index;
      top = bottom = std::nullopt;
    }
    casts[index] = cast;
    const std::optional<double> depth = parcels[index].depth_m;
    if (!depth) continue;
    if (!top || depth <= parcels[*top].depth_m) top = index;
    if (!bottom || depth >= parcels[*bottom].depth_m) bottom = index;
    const bool sinks = cast.direction <= 0 && *depth - *parcels[*top].depth_m >= turn_m;
    const bool rises = cast.direction >= 0 && *parcels[*bottom].depth_m - *depth >= turn_m;
    if (!sinks && !rises) continue;
    const std::size_t start = cast.direction == 0 ? first : (sinks ? *top : *bottom) + 1;
    cast = {cast.number + std::abs(cast.direction), sinks ? 1 : -1};
    std::fill(casts.begin() + start, casts.begin() + index + 1, cast);
    top = bottom = index;
  }
  return casts;
}

// The slack keeps a value that is typed as a bin's edge, such as 0.3, out of the bin below.
std::int64_t step_of(double value, double width, double slack) {
  return static_cast<std::int64_t>(std::floor((value + slack) / width));
}

std::int64_t time_step(UnixTime time, const Grouping& grouping) {
  if (grouping.time_s) return step_of(time, *grouping.time_s, 5e-7);
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(step_of(time, 86400, 0))));
  return (12 * static_cast<int>(date.year()) + static_cast<unsigned>(date.month()) - 1) /
         *grouping.time_months;
}

}  // namespace

Grouping parse_grouping(const std::vector<std::string>& words) {
  Grouping grouping;
  const std::map<std::string, bool*> switches{{"sample", &grouping.sample},
                                              {"frame", &grouping.frame},
                                              {"profile", &grouping.profile},
                                              {"direction", &grouping.direction},
                                              {"label", &grouping.label}};
  for (const std::string& list : words) {
    for (const std::string_view word : split(list, ',')) {
      const std::size_t colon = std::min(word.find(':'), word.size());
      const std::string name = to_lower(trim(word.substr(0, colon)));
      const std::string text = to_lower(trim(word.substr(std::min(colon + 1, word.size()))));
      const auto metres = amount(text, {{"", 1}, {"m", 1}});
      if (name == "time") {
        parse_time_step(word, text, grouping);
      } else if (name == "depth" && metres) {
        grouping.depth_m = metres;
      } else if (switches.contains(name) && text.empty()) {
        *switches.at(name) = true;
      } else if ((name == "profile" || name == "direction") && metres) {
        *switches.at(name) = true;
        grouping.turn_m = *metres;
      } else {
        refuse(word);
      }
    }
  }
  return grouping;
}

UnixTime Binning::time_at(std::int64_t step) const {
  if (grouping.time_s) return step * *grouping.time_s;
  const int months = step * *grouping.time_months;
  return utc_time(months / 12, months % 12 + 1, 1);
}

Binning bin_parcels(std::span<const Parcel> parcels, const Grouping& grouping) {
  Binning binning{grouping, parcels, {}, std::vector<int>(parcels.size(), -1)};
  const bool by_cast = grouping.profile || grouping.direction;
  const bool by_time = grouping.time_s || grouping.time_months;
  const std::vector<Cast> casts =
      by_cast ? find_casts(parcels, grouping.turn_m) : std::vector<Cast>();
  std::map<BinKey, Bin> bins;
  for (std::size_t index = 0; index < parcels.size(); ++index) {
    const Parcel& parcel = parcels[index];
    std::string_view unplaced;
    if (by_time && !parcel.time) unplaced = "no_time";
    if ((grouping.depth_m || by_cast) && !parcel.depth_m) unplaced = "no_depth";
    const std::string_view reason = parcel.left_out.empty() ? unplaced : parcel.left_out;
    if (!reason.empty()) ++binning.left_out[reason];
    if (!unplaced.empty()) continue;
    Bin& bin = bins[{
        .sample = grouping.sample ? parcel.sample : 0,
        .time_step = by_time ? time_step(*parcel.time, grouping) : 0,
        .parcel = grouping.frame ? index : 0,
        .profile = grouping.profile ? casts[index].number : 0,
        .direction = by_cast ? casts[index].direction : 0,
        .depth_step = grouping.depth_m ? step_of(*parcel.depth_m, *grouping.depth_m, 1e-9) : 0}];
    if (!reason.empty()) {
      ++bin.left_out;
      continue;
    }
    bin.parcels.push_back(index);
    bin.volume_l += parcel.volume_l;
    bin.weight += parcel.weight;
    bin.weighted_volume_l += parcel.weight * parcel.volume_l;
  }
  for (auto& [key, bin] : bins) {
    bin.key = key;
    for (const std::size_t index : bin.parcels) binning.bin_of[index] = binning.bins.size();
    binning.bins.push_back(std::move(bin));
  }
  return binning;
}

}  // namespace fulmar
