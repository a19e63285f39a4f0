#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "fulmar/ecology/parcel.h"

namespace fulmar {

// What results are split by. With nothing set there is one bin.
struct Grouping {
  bool sample = false;
  bool frame = false;
  std::optional<double> time_s;
  std::optional<int> time_months;
  bool profile = false;    // Each descent and each climb.
  bool direction = false;  // All descents, and all climbs.
  double turn_m = 2;       // A smaller change of depth does not start a new profile.
  std::optional<double> depth_m;
  bool label = false;  // For tables that otherwise give only the total.
};

// From words such as "depth:4", "time:10min,profile". Throws UsageError.
[[nodiscard]] Grouping parse_grouping(const std::vector<std::string>& words);

// Fields that the grouping does not use are 0. Times and depths count whole steps from zero, so
// bins of different datasets line up.
struct BinKey {
  int sample = 0;
  std::int64_t time_step = 0;
  std::size_t parcel = 0;
  int profile = 0;    // From 1.
  int direction = 0;  // 1 down, -1 up, 0 neither.
  std::int64_t depth_step = 0;

  auto operator<=>(const BinKey&) const = default;
};

struct Bin {
  BinKey key;
  std::vector<std::size_t> parcels;  // Those that count. A bin with none is missing data.
  std::int64_t left_out = 0;
  double volume_l = 0;
  double weight = 0;
  double weighted_volume_l = 0;
};

struct Binning {
  Grouping grouping;
  std::span<const Parcel> parcels;
  std::vector<Bin> bins;                              // In order of their keys.
  std::vector<int> bin_of;                            // For each parcel; -1 if it does not count.
  std::map<std::string_view, std::int64_t> left_out;  // By reason, no_depth and no_time among them.

  [[nodiscard]] UnixTime time_at(std::int64_t step) const;
};

[[nodiscard]] Binning bin_parcels(std::span<const Parcel> parcels, const Grouping& grouping);

}  // namespace fulmar
