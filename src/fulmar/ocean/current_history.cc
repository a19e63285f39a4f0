#include "fulmar/ocean/current_history.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/error.h"
#include "fulmar/ocean/robust.h"

namespace fulmar {
namespace {

constexpr LocalPoint kFarAway{1e9, 1e9};
constexpr int kCheckpoints = 48;  // Each is 0.7 MB.
constexpr double kStretchS = 300;
constexpr double kInstrumentBias = 0.005;
constexpr double kMedianPenalty = 1.2533;  // A median's sd over a mean's.

// A film run backwards shows the same places with every velocity reversed.
DvlReading reversed(DvlReading reading) {
  reading.time = -reading.time;
  for (auto* velocity : {&reading.over_ground, &reading.through_water}) {
    if (*velocity) *velocity = Velocity{-(*velocity)->east_m_s, -(*velocity)->north_m_s};
  }
  return reading;
}

SurfaceFix reversed(SurfaceFix fix) { return {-fix.time, fix.position}; }

template <class Item>
Item in_order(const std::vector<Item>& items, std::size_t index, int direction) {
  if (index >= items.size()) return {.time = INFINITY};
  return direction > 0 ? items[index] : reversed(items[items.size() - 1 - index]);
}

long layer_of(double depth_m, double layer_m) {
  return static_cast<long>(std::max(depth_m, 0.0) / layer_m);
}

CurrentEstimate summarise(std::span<const Velocity> currents) {
  const auto summary = [&](double Velocity::* member) {
    std::vector<double> values(currents.size());
    std::ranges::transform(currents, values.begin(), member);
    return robust_summary(values);
  };
  const RobustSummary east = summary(&Velocity::east_m_s);
  const RobustSummary north = summary(&Velocity::north_m_s);
  return {{east.median, north.median}, std::hypot(east.sd, north.sd) / std::sqrt(2.0)};
}

}  // namespace

CurrentSnapshot::CurrentSnapshot(UnixTime time, CurrentEstimator before, CurrentEstimator after,
                                 double prior_variance)
    : time_(time),
      before_(std::move(before)),
      after_(std::move(after)),
      prior_variance_(prior_variance) {}

CurrentEstimate CurrentSnapshot::at(std::optional<LocalPoint> position, double depth_m) const {
  const CurrentEstimate before = before_.at(position.value_or(kFarAway), depth_m, time_);
  const CurrentEstimate after = after_.at(position.value_or(kFarAway), depth_m, -time_);
  // Both hold the prior, which must count once.
  const double before_weight = 1 / std::min(std::pow(before.sd_m_s, 2), prior_variance_);
  const double after_weight = 1 / std::min(std::pow(after.sd_m_s, 2), prior_variance_);
  const double total = before_weight + after_weight - 1 / prior_variance_;
  const auto blend = [&](double Velocity::* member) {
    return (before.velocity.*member * before_weight - after.velocity.*member * after_weight) /
           total;
  };
  // What neither has seen, such as a distant eddy, is an error that they share. So the blend is
  // only claimed to be as good as the better of the two.
  return {{blend(&Velocity::east_m_s), blend(&Velocity::north_m_s)},
          std::min(before.sd_m_s, after.sd_m_s)};
}

CurrentHistory::CurrentHistory(DvlLog log) : log_(std::move(log)) {
  options_.max_depth_m = 15;
  bool has_water_track = false;
  for (const DvlReading& reading : log_.readings) {
    if (!reading.through_water) continue;
    has_water_track = true;
    has_bottom_lock_ |= measured_current(reading).has_value();
    options_.max_depth_m = std::max(options_.max_depth_m, reading.depth_m);
  }
  if (!has_water_track) throw Error("the current is unknown: no good measurement of the water");
  if (!has_bottom_lock_ && !replay(1, INFINITY).known()) {
    throw Error(
        "the current is unknown: there is no bottom lock, and no two surface fixes with an "
        "unbroken record of the water between them");
  }
}

CurrentEstimator CurrentHistory::replay(int direction, UnixTime until) {
  auto& checkpoints = checkpoints_[direction > 0 ? 1 : 0];
  const auto later = checkpoints.upper_bound(until);
  Replay state =
      later == checkpoints.begin() ? Replay{CurrentEstimator(options_)} : std::prev(later)->second;
  const std::size_t stride = std::max<std::size_t>(log_.readings.size() / kCheckpoints, 100);
  while (true) {
    const DvlReading reading = in_order(log_.readings, state.readings, direction);
    const SurfaceFix fix = in_order(log_.fixes, state.fixes, direction);
    if (const UnixTime next = std::min(reading.time, fix.time); next > until || std::isinf(next)) {
      break;
    }
    if (fix.time <= reading.time) {
      state.estimator.add(fix);
      ++state.fixes;
    } else {
      state.estimator.add(reading);
      if (++state.readings % stride == 0) checkpoints.insert_or_assign(reading.time, state);
    }
  }
  state.estimator.flush();
  return std::move(state.estimator);
}

CurrentSnapshot CurrentHistory::at(UnixTime time) {
  // A dive is only measured once it is over, so the forward filter takes the one under way.
  UnixTime until = time;
  const auto next_fix = std::ranges::upper_bound(log_.fixes, time, {}, &SurfaceFix::time);
  if (!has_bottom_lock_ && next_fix != log_.fixes.begin() && next_fix != log_.fixes.end()) {
    until = next_fix->time;
  }
  const double prior_sd = CurrentEstimator(options_).at(kFarAway, 0, 0).sd_m_s;
  return {time, replay(1, until), replay(-1, std::nextafter(-until, -INFINITY)),
          prior_sd * prior_sd};
}

std::vector<CurrentLayer> measured_layers(std::span<const DvlReading> readings, double layer_m) {
  std::map<long, std::map<double, std::vector<Velocity>>> stretches_by_layer;
  std::vector<Velocity> sample;  // Of all layers, for those with too few to show their scatter.
  for (const DvlReading& reading : readings) {
    const auto current = measured_current(reading);
    if (!current) continue;
    stretches_by_layer[layer_of(reading.depth_m, layer_m)][std::floor(reading.time / kStretchS)]
        .push_back(*current);
    if (sample.size() < 10000) sample.push_back(*current);
  }
  std::vector<CurrentLayer> layers;
  for (const auto& [layer, stretches] : stretches_by_layer) {
    std::vector<Velocity> all;
    std::vector<Velocity> medians;
    for (const auto& [start, currents] : stretches) {
      all.insert(all.end(), currents.begin(), currents.end());
      medians.push_back(summarise(currents).velocity);
    }
    const auto [median, scatter] = summarise(all);
    const double usual =
        all.size() < 20 ? std::max({scatter, summarise(sample).sd_m_s, 0.03}) : scatter;
    const double sd =
        kMedianPenalty * std::max(usual / std::sqrt(all.size()),
                                  summarise(medians).sd_m_s / std::sqrt(medians.size()));
    layers.push_back({(layer + 0.5) * layer_m,
                      {median, std::hypot(sd, kInstrumentBias)},
                      all.size() > 1 ? std::optional(scatter) : std::nullopt,
                      std::ssize(all)});
  }
  return layers;
}

std::vector<CurrentLayer> estimated_layers(CurrentHistory& history, std::span<const UnixTime> times,
                                           std::optional<LocalPoint> position, double layer_m) {
  std::vector<CurrentLayer> layers;
  for (const DvlReading& reading : history.log().readings) {
    if (!reading.through_water) continue;
    const long layer = layer_of(reading.depth_m, layer_m);
    while (std::ssize(layers) <= layer) layers.push_back({(layers.size() + 0.5) * layer_m});
    if (measured_current(reading)) ++layers[layer].samples;
  }
  for (const UnixTime time : times) {
    const CurrentSnapshot snapshot = history.at(time);
    for (CurrentLayer& layer : layers) {
      const auto [velocity, sd_m_s] = snapshot.at(position, layer.depth_m);
      layer.current.velocity.east_m_s += velocity.east_m_s / times.size();
      layer.current.velocity.north_m_s += velocity.north_m_s / times.size();
      layer.current.sd_m_s += sd_m_s / times.size();
      if (!history.has_bottom_lock()) layer.samples = std::ssize(history.log().fixes);
    }
  }
  return layers;
}

}  // namespace fulmar
