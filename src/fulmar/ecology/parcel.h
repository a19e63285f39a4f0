#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "fulmar/core/time.h"

namespace fulmar {

// The smallest amount of water that was looked at as a whole: a frame, a sample or a net haul.
struct Parcel {
  int sample = 0;             // Parcels of one sample follow each other, in order of time.
  std::int64_t frame = 0;     // 0 for a whole sample.
  std::string_view left_out;  // Why it does not count. Empty if it does.
  double volume_l = 0;        // 0 if not known.
  double weight = 1;          // Frames that it stands for, when others were shed.
  double split = 1;           // What one object stands for in its most thinly imaged fraction.
  std::optional<UnixTime> time;
  std::optional<double> depth_m;
};

// One object in one parcel. Label 0 is kept for the total of all labels.
struct Sighting {
  std::size_t parcel = 0;
  int label = 1;
  double weight = 1;  // Objects that it stands for in its parcel: the border and subsampling.
  std::optional<std::int64_t> individual;  // Shared by the sightings of one track.
  bool validated = false;
};

inline constexpr int kAllLabels = 0;

}  // namespace fulmar
