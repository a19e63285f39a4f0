#include <algorithm>
#include <numbers>

#include "fulmar/mapping/tune.h"
#include "fulmar/planning/planner.h"

namespace fulmar {

std::optional<Leg> pass_through(const Hotspot& hotspot, const Situation& situation,
                                std::optional<LocalPoint> unfinished) {
  constexpr int bearings = 10;
  const Limits& limits = situation.limits;
  const LocalPoint here = situation.pose.position;
  const double unmapped = situation.knows_all ? 0 : std::exp(-hotspot.seconds / TUNE(MAPPING, 400));
  const double reach_m =
      std::max(hotspot.radius_m * std::lerp(TUNE(CORE, 0.4), TUNE(WIDE, 1.0), unmapped) +
                   TUNE(ASTRAY, 0.5) * hotspot.position_sd_m,
               2 * limits.arrival_m());
  const double swing_m =
      hotspot.thickness_m * std::lerp(TUNE(COREZ, 0.5), TUNE(WIDEZ, 1.0), unmapped) +
      TUNE(ASTRAYZ, 2) * hotspot.depth_sd_m;
  Leg leg{{},
          hotspot.depth_m - swing_m,
          hotspot.depth_m + swing_m,
          situation.options.hotspot_speed_m_s.value_or(limits.speed_m_s)};
  if (unfinished && length(*unfinished - hotspot.position) < 1.5 * reach_m) {
    leg.target = *unfinished;
    return leg;
  }
  const LocalPoint centre =
      hotspot.position +
      situation.currents.velocity_at(hotspot.position, hotspot.depth_m, situation.pose.time) *
          ((length(hotspot.position - here) + reach_m) / 2 / leg.speed_m_s);
  std::optional<double> best;
  for (int index = 0; index < bearings; ++index) {
    const LocalPoint offset =
        towards(situation.pose.heading_rad + index * 2 * std::numbers::pi / bearings, reach_m);
    const auto end = situation.work_area.nearest_safe(centre + offset);
    if (!end || length(*end - here) < std::max(reach_m, 1.5 * limits.arrival_m())) continue;
    const Gaussian there = situation.map.at(hotspot.channel, *end, hotspot.depth_m);
    const double score =
        there.mean + TUNE(UCB, 2) * std::sqrt(there.variance) -
        TUNE(THROUGH, 0.5) * squared(distance_to_segment_m(centre, here, *end) / reach_m);
    if (best && score <= *best) continue;
    best = score;
    leg.target = *end;
  }
  return best ? std::optional(leg) : std::nullopt;
}

}  // namespace fulmar
