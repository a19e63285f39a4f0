#pragma once

#include <vector>

#include "fulmar/mapping/drifting_map.h"

namespace fulmar {

// A patch as it was last seen, at the place where the water has since carried it.
struct Hotspot {
  int channel = 0;
  LocalPoint position;
  double depth_m = 0;
  double radius_m = 0;  // Standard deviations of a Gaussian of the same shape.
  double thickness_m = 0;
  double peak_per_l = 0;
  double peak_log_sd = 0;
  double typical_per_l = 0;  // Of the class, anywhere.
  UnixTime last_seen = 0;
  double daylight_when_seen = 0;
  double position_sd_m = 0;  // How far it may have strayed since.
  double depth_sd_m = 0;
  double organisms = 0;  // Imaged in it so far, beyond what typical water would have given.
  double seconds = 0;    // Spent in it so far.

  // Squared distance from the centre, in standard deviations.
  [[nodiscard]] double remoteness(LocalPoint other, double other_depth_m) const;
  // What to expect on going to its place and depth, which is less the further it may have strayed.
  [[nodiscard]] double expected_per_l() const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(channel, position, depth_m, radius_m, thickness_m, peak_per_l, peak_log_sd,
            typical_per_l, last_seen, daylight_when_seen, position_sd_m, depth_sd_m, organisms,
            seconds);
  }
};

inline constexpr int kUsualHotspots = 24;

// The peaks of a fitted map of counts that stand clearly above the class's typical concentration,
// by falling `expected_per_l`. Each is found by climbing from a rich cell, at the time when that
// water was last sampled. So a hotspot stays until a later visit finds it gone.
[[nodiscard]] std::vector<Hotspot> find_hotspots(const DriftingMap& map, int channel,
                                                 int most = kUsualHotspots);

// The same, for much less work, when new samples have come only from around `here`. Of `known`,
// which has to have been brought to the map's time, those far from there are kept as they are.
[[nodiscard]] std::vector<Hotspot> refresh_hotspots(const DriftingMap& map, int channel,
                                                    const std::vector<Hotspot>& known,
                                                    LocalPoint here);

// Moves hotspots on with the water, over a short time, to the map's time.
void carry_hotspots(std::vector<Hotspot>& hotspots, const DriftingMap& map,
                    const CurrentEstimator& currents, double seconds);

// The same hotspots at another time, ranked anew.
[[nodiscard]] std::vector<Hotspot> forecast(std::vector<Hotspot> hotspots, const DriftingMap& map,
                                            const CurrentEstimator& currents, UnixTime time);

// Fills in `organisms` and `seconds`.
void tally_effort(const DriftingMap& map, Hotspot& hotspot);

}  // namespace fulmar
