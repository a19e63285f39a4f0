#pragma once

#include <vector>

#include "fulmar/core/sensor_series.h"
#include "fulmar/store/records.h"

namespace fulmar {

// A reading of the same quantity at the same time replaces the stored one.
void save_reading(Dataset& dataset, std::string_view quantity, UnixTime time, double value);
void save_readings(Dataset& dataset, const SensorSeries& series);

[[nodiscard]] SensorSeries read_series(const Dataset& dataset, std::string_view quantity);

// How long a log may be silent before what lies between two readings counts as unknown.
struct GapLimits {
  double depth_s = 60;
  double position_s = 3600;  // Under water a vehicle may go this long without a fix.
};

// Interpolated linearly (longitude the short way round). Empty outside the log, and in a gap of
// more than `max_gap_s`.
[[nodiscard]] std::optional<double> reading_at(const Dataset& dataset, std::string_view quantity,
                                               UnixTime time, double max_gap_s);
[[nodiscard]] Whereabouts whereabouts_at(const Dataset& dataset, UnixTime time,
                                         const GapLimits& limits = {});

// Marks a frame as in_air or at_surface by its depth, or clears that mark.
void judge_depth(FrameRecord& frame, std::optional<double> surface_depth_m);

struct LocateReport {
  std::int64_t frames = 0;
  std::int64_t frames_with_depth = 0;
  std::int64_t frames_with_position = 0;
};

// Gives depth and position from the stored readings to the frames, and to objects with a time of
// their own, in one sample or in all. What the readings do not cover stays as it was.
LocateReport locate_by_readings(Dataset& dataset, std::optional<RowId> sample_id = {},
                                const GapLimits& limits = {});

}  // namespace fulmar
