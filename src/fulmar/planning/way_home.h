#pragma once

#include "fulmar/ocean/current_estimator.h"
#include "fulmar/planning/pilot.h"

namespace fulmar {

// How long it may take to be home and at the surface, if the current is two sd worse than
// estimated. Infinite if there is no clear way, or no headway against the current.
[[nodiscard]] double seconds_to_home(const LocalPose& pose, LocalPoint home, const Area& area,
                                     const Limits& limits, const CurrentEstimator& currents);

// How long the battery lasts, down to the reserve. It believes the faster of two drains: the
// nominal one, and the one measured over the last ten to twenty minutes.
class EnergyGauge {
 public:
  void add(UnixTime time, double percent);

  // With no reading yet, the battery counts as full at `start`.
  [[nodiscard]] double seconds_left(UnixTime time, UnixTime start, const Limits& limits) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(older_, newer_, latest_);
  }

 private:
  using Level = std::pair<UnixTime, double>;
  Level older_, newer_;
  std::optional<Level> latest_;
};

}  // namespace fulmar
