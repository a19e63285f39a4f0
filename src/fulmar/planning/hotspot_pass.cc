#include <algorithm>
#include <numbers>

#include "fulmar/planning/planner.h"

namespace fulmar {

namespace {

// Tuned in the benchmark ocean, on seeds below 1000. Reaches and swings are in a hotspot's sd.
constexpr double kLookAheadS = 50;
constexpr double kLayer = 2.5;           // Times the typical concentration: worth keeping to,
constexpr double kUnsampledLayer = 1.3;  // or this, until the hotspot has given enough organisms.
constexpr double kLayerSwing = 0.7;
constexpr double kMappingS = 400;  // Passes shrink over this time from one sd to the next two.
constexpr double kCoreReach = 0.4;
constexpr double kCoreSwing = 0.5;
constexpr double kOptimism = 2;  // In posterior sd: it draws passes to the side not yet seen.

}  // namespace

Leg follow_layer(Leg leg, const Situation& situation) {
  const LocalPoint here = situation.pose.position;
  const LocalPoint ahead = here + towards(bearing(leg.target - here), kLookAheadS * leg.speed_m_s);
  double best = 0;
  for (const Hotspot& hotspot : situation.hotspots) {
    const double remoteness = hotspot.remoteness(ahead, hotspot.depth_m);
    if (remoteness > 9 || hotspot.depth_sd_m > hotspot.thickness_m) continue;
    const double per_l =
        situation.knows_all
            ? hotspot.peak_per_l * std::exp(-remoteness / 2)
            : std::exp(situation.map.at(hotspot.channel, ahead, hotspot.depth_m).mean);
    const bool wanted = hotspot.organisms < situation.options.min_organisms;
    const double worth = situation.weights[hotspot.channel] *
                         (per_l / hotspot.typical_per_l - (wanted ? kUnsampledLayer : kLayer));
    if (worth <= best) continue;
    best = worth;
    leg.top_m = hotspot.depth_m - kLayerSwing * hotspot.thickness_m;
    leg.bottom_m = hotspot.depth_m + kLayerSwing * hotspot.thickness_m;
  }
  return leg;
}

std::optional<Leg> pass_through(const Hotspot& hotspot, const Situation& situation,
                                std::optional<LocalPoint> unfinished) {
  constexpr int bearings = 10;
  const Limits& limits = situation.limits;
  const LocalPoint here = situation.pose.position;
  const double unmapped = situation.knows_all ? 0 : std::exp(-hotspot.seconds / kMappingS);
  const double reach_m = std::max(
      hotspot.radius_m * std::lerp(kCoreReach, 1.0, unmapped) + 0.5 * hotspot.position_sd_m,
      2 * limits.arrival_m());
  const double swing_m =
      hotspot.thickness_m * std::lerp(kCoreSwing, 1.0, unmapped) + 2 * hotspot.depth_sd_m;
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
    const double score = there.mean + kOptimism * std::sqrt(there.variance) -
                         0.5 * squared(distance_to_segment_m(centre, here, *end) / reach_m);
    if (best && score <= *best) continue;
    best = score;
    leg.target = *end;
  }
  return best ? std::optional(leg) : std::nullopt;
}

}  // namespace fulmar
