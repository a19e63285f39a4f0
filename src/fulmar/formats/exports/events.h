#pragma once

// Bins of water with their time and place, for the formats that publish concentrations.

#include "fulmar/ecology/binning.h"
#include "fulmar/formats/exports/export.h"

namespace fulmar {

struct Range {
  double low = 0;
  double high = 0;
};

struct Event {
  std::string id;       // The same in every export with this grouping.
  std::string feature;  // The id without the depth, or without the time: its profile or track.
  Whereabouts centre;
  std::optional<Range> times;
  std::optional<Range> depths_m;
  double radius_m = 0;  // From the centre to the furthest frame.
  std::set<std::string> instruments;
};

// As `by` says. Without it, by sample, and also by `otherwise` if the frames have times.
[[nodiscard]] Binning bin_for_export(const Export& run, const std::string& otherwise);

// One for each bin. Time and place are those of the parcels that count.
[[nodiscard]] std::vector<Event> describe_events(const Survey& survey, const Binning& binning);

}  // namespace fulmar
