#include "fulmar/mapping/hotspots.h"

#include <algorithm>

#include "fulmar/mapping/local_process.h"

namespace fulmar {
namespace {

constexpr double kLeastContrast = 1.5;      // Times the typical concentration.
constexpr double kLeastSignificance = 2.0;  // In posterior sd.
constexpr double kOwnGround = 2.5;          // In a hotspot's sd: no second peak is sought there.
constexpr double kPlacingS = 700;  // About this long in a hotspot shows where its centre is.
constexpr int kNeighbours = 48;

// The latest time, and its daylight, at which water near the point was sampled.
FieldPoint when_last_sampled(const DriftingMap& map, int channel, FieldPoint point) {
  const Kernel& kernel = map.kernel(channel);
  for (int cell = map.cells().size() - 1; cell >= 0; --cell) {
    const FieldPoint other = map.point_of(channel, cell);
    const LocalPoint apart = other.position - point.position;
    if (dot(apart, apart) / squared(kernel.horizontal_m) +
            squared((other.depth_m - point.depth_m) / kernel.vertical_m) <
        0.2) {
      return {point.position, point.depth_m, other.time, other.daylight};
    }
  }
  return point;
}

FieldPoint moved(FieldPoint point, int axis, double scales, const Kernel& kernel) {
  if (axis == 0) point.position.east_m += scales * kernel.horizontal_m;
  if (axis == 1) point.position.north_m += scales * kernel.horizontal_m;
  if (axis == 2) point.depth_m += scales * kernel.vertical_m;
  return point;
}

// Newton steps along each axis in turn, with the neighbourhood chosen anew as the point moves.
FieldPoint climb(const DriftingMap& map, int channel, FieldPoint point) {
  constexpr double probe = 0.2;
  const Kernel& kernel = map.kernel(channel);
  for (int stage = 0; stage < 4; ++stage) {
    point = when_last_sampled(map, channel, point);
    const LocalProcess process(kernel, map.nearest(channel, point, kNeighbours));
    double travelled = 0;
    for (const int axis : {2, 0, 1, 2, 0, 1}) {
      const double behind = process.at(moved(point, axis, -probe, kernel)).mean;
      const double ahead = process.at(moved(point, axis, probe, kernel)).mean;
      const double curvature = std::max(2 * process.at(point).mean - behind - ahead, 1e-3);
      const double step = std::clamp(probe * (ahead - behind) / (2 * curvature), -probe, probe);
      point = moved(point, axis, step, kernel);
      travelled += std::abs(step);
    }
    if (travelled < probe) break;
  }
  return point;
}

// In kernel scales, from how far the excess over typical water has fallen on both sides.
double width_along(const DriftingMap& map, int channel, const FieldPoint& peak, double log_peak,
                   int axis) {
  constexpr double offset = 0.5;
  const Kernel& kernel = map.kernel(channel);
  const auto excess = [&](double log_per_l) { return std::expm1(log_per_l - kernel.mean); };
  const double share = (excess(map.at(channel, moved(peak, axis, -offset, kernel)).mean) +
                        excess(map.at(channel, moved(peak, axis, offset, kernel)).mean)) /
                       (2 * excess(log_peak));
  return offset / std::sqrt(-2 * std::log(std::clamp(share, 0.02, 0.9)));
}

void set_uncertainty(const DriftingMap& map, Hotspot& hotspot) {
  const Kernel& kernel = map.kernel(hotspot.channel);
  hotspot.position_sd_m =
      std::sqrt(kernel.displacement_variance_m2(map.time() - hotspot.last_seen));
  hotspot.depth_sd_m = kernel.twilight_m * std::abs(map.daylight() - hotspot.daylight_when_seen);
}

Hotspot describe(const DriftingMap& map, int channel, const FieldPoint& peak, Gaussian height) {
  const Kernel& kernel = map.kernel(channel);
  const auto width = [&](int axis) { return width_along(map, channel, peak, height.mean, axis); };
  Hotspot hotspot{.channel = channel,
                  .position = peak.position,
                  .depth_m = std::max(0.0, peak.depth_m + map.descent_m(channel)),
                  .radius_m = kernel.horizontal_m * std::sqrt(width(0) * width(1)),
                  .thickness_m = kernel.vertical_m * width(2),
                  .peak_per_l = std::exp(height.mean),
                  .peak_log_sd = std::sqrt(height.variance),
                  .typical_per_l = std::exp(kernel.mean),
                  .last_seen = peak.time,
                  .daylight_when_seen = peak.daylight};
  set_uncertainty(map, hotspot);
  tally_effort(map, hotspot);
  return hotspot;
}

// Adds to `hotspots` those that can be climbed to from rich cells within `reach_m` of `centre`.
std::vector<Hotspot> search(const DriftingMap& map, int channel, std::vector<Hotspot> hotspots,
                            LocalPoint centre, double reach_m, int most) {
  const Kernel& kernel = map.kernel(channel);
  const std::vector<Site>& sites = map.sites(channel);
  const double least_log = kernel.mean + std::log(kLeastContrast);
  const double descent_m = map.descent_m(channel);
  std::vector<Measurement> seeds;
  for (int cell = 0; cell < std::ssize(sites); ++cell) {
    if (sites[cell].precision == 0 || sites[cell].fitted < least_log) continue;
    const FieldPoint point = map.point_of(channel, cell);
    if (length(point.position - centre) < reach_m) seeds.push_back({point, sites[cell]});
  }
  const auto holds = [&](const Hotspot& ground, const FieldPoint& point) {
    return ground.remoteness(point.position, point.depth_m + descent_m) < squared(kOwnGround);
  };
  const auto forget_seeds_in = [&](const Hotspot& ground) {
    std::erase_if(seeds, [&](const Measurement& seed) { return holds(ground, seed.point); });
  };
  std::ranges::for_each(hotspots, forget_seeds_in);
  for (int attempt = 0; attempt < 3 * most && !seeds.empty(); ++attempt) {
    const FieldPoint seed =
        std::ranges::max(seeds, {}, [](const Measurement& each) { return each.site.fitted; }).point;
    forget_seeds_in({.position = seed.position,
                     .depth_m = seed.depth_m + descent_m,
                     .radius_m = kernel.horizontal_m / 3,
                     .thickness_m = kernel.vertical_m / 3});
    const FieldPoint peak = climb(map, channel, seed);
    if (std::ranges::any_of(hotspots, [&](const Hotspot& other) { return holds(other, peak); })) {
      continue;
    }
    const Gaussian height = map.at(channel, peak);
    if (height.mean > least_log &&
        height.mean - kernel.mean > kLeastSignificance * std::sqrt(height.variance)) {
      forget_seeds_in(hotspots.emplace_back(describe(map, channel, peak, height)));
    }
  }
  std::ranges::stable_sort(hotspots, std::greater(), &Hotspot::expected_per_l);
  if (std::ssize(hotspots) > most) hotspots.resize(most);
  return hotspots;
}

}  // namespace

double Hotspot::remoteness(LocalPoint other, double other_depth_m) const {
  const LocalPoint apart = other - position;
  return dot(apart, apart) / squared(radius_m) + squared((other_depth_m - depth_m) / thickness_m);
}

double Hotspot::expected_per_l() const {
  const double kept = squared(radius_m) / (squared(radius_m) + squared(position_sd_m)) *
                      thickness_m / std::hypot(thickness_m, depth_sd_m);
  return std::lerp(typical_per_l, peak_per_l, kept);
}

std::vector<Hotspot> forecast(std::vector<Hotspot> hotspots, const DriftingMap& map,
                              const CurrentEstimator& currents, UnixTime time) {
  const double daylight = map.daylight_at(time);
  for (Hotspot& hotspot : hotspots) {
    const Kernel& kernel = map.kernel(hotspot.channel);
    const double descent_m = map.migration_m(hotspot.channel) * (daylight - map.daylight());
    const double strayed_m =
        currents.carry(hotspot.position, hotspot.depth_m, map.time(), hotspot.last_seen).sd_m;
    const auto [position, straying_m] =
        currents.carry(hotspot.position, hotspot.depth_m + descent_m / 2, map.time(), time);
    // One crossing does not show to which side the centre lies.
    const double unplaced_m = 0.7 * hotspot.radius_m / (1 + squared(hotspot.seconds / kPlacingS));
    hotspot.position = position;
    hotspot.depth_m = std::max(0.0, hotspot.depth_m + descent_m);
    // The error of the current before and after is much the same error, so those two add up.
    hotspot.position_sd_m =
        std::sqrt(squared(strayed_m + straying_m) + squared(unplaced_m) +
                  2 * kernel.diffusivity_m2_s * std::abs(time - hotspot.last_seen));
    hotspot.depth_sd_m = kernel.twilight_m * std::abs(daylight - hotspot.daylight_when_seen);
  }
  std::ranges::stable_sort(hotspots, std::greater(), &Hotspot::expected_per_l);
  return hotspots;
}

void tally_effort(const DriftingMap& map, Hotspot& hotspot) {
  hotspot.organisms = hotspot.seconds = 0;
  const double descent_m = map.descent_m(hotspot.channel);
  for (const int cell : map.cells().around(hotspot.position, kOwnGround * hotspot.radius_m, 1e4)) {
    const FieldPoint point = map.point_of(hotspot.channel, cell);
    if (hotspot.remoteness(point.position, point.depth_m + descent_m) > squared(kOwnGround))
      continue;
    const WaterCell& water = map.cells().all()[cell];
    hotspot.organisms +=
        map.cells().amount(cell, hotspot.channel) - hotspot.typical_per_l * water.volume_l;
    hotspot.seconds += water.seconds;
  }
  hotspot.organisms = std::max(0.0, hotspot.organisms);
}

std::vector<Hotspot> find_hotspots(const DriftingMap& map, int channel, int most) {
  return search(map, channel, {}, {}, HUGE_VAL, most);
}

std::vector<Hotspot> refresh_hotspots(const DriftingMap& map, int channel,
                                      const std::vector<Hotspot>& known, LocalPoint here) {
  const double scale_m = map.kernel(channel).horizontal_m;
  std::vector<Hotspot> kept;
  std::ranges::copy_if(known, std::back_inserter(kept), [&](const Hotspot& hotspot) {
    return hotspot.channel == channel && length(hotspot.position - here) > 1.3 * scale_m;
  });
  return search(map, channel, std::move(kept), here, 1.8 * scale_m, kUsualHotspots);
}

void carry_hotspots(std::vector<Hotspot>& hotspots, const DriftingMap& map,
                    const CurrentEstimator& currents, double seconds) {
  for (Hotspot& hotspot : hotspots) {
    hotspot.position =
        hotspot.position +
        currents.velocity_at(hotspot.position, hotspot.depth_m, map.time()) * seconds;
    set_uncertainty(map, hotspot);
  }
}

}  // namespace fulmar
