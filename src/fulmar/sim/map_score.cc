#include "fulmar/sim/map_score.h"

#include <algorithm>
#include <limits>

#include "fulmar/mapping/hotspots.h"
#include "fulmar/ocean/robust.h"

namespace fulmar {
namespace {

constexpr int kPointsPerCheck = 500;
constexpr double kNearM = 100;
constexpr double kInterval90 = 1.6449;

}  // namespace

void MapScorer::note_position(LocalPoint position) {
  track_.push_back(position);
  if (track_.size() > 360) track_.pop_front();
}

// Evenly over the water near the track, however often the track crosses itself.
LocalPoint MapScorer::draw_near_track() {
  for (;;) {
    const LocalPoint offset{random_.uniform(-kNearM, kNearM), random_.uniform(-kNearM, kNearM)};
    const std::size_t chosen = random_.below(track_.size());
    const LocalPoint point = track_[chosen] + offset;
    const auto first_near = std::ranges::find_if(track_, [&](LocalPoint other) {
      return dot(other - point, other - point) <= squared(kNearM);
    });
    if (first_near == track_.begin() + static_cast<std::ptrdiff_t>(chosen)) return point;
  }
}

void MapScorer::check(const Observer& observer, const BenchmarkOcean& ocean) {
  DriftingMap map = observer.map();
  map.drift_to(ocean.time(), observer.currents());
  map.fit(class_index_);
  const auto compare = [&](Sums& sums, const auto& draw_point) {
    double sum = 0;
    for (int count = 0; count < kPointsPerCheck; ++count) {
      const LocalPoint point = draw_point();
      const double depth_m = random_.uniform(0, BenchmarkOcean::kDepthM);
      const double truth = std::log(ocean.per_l(class_index_, point, depth_m));
      const auto [mean, variance] =
          map.at(class_index_, observer.frame().to_local(ocean.frame().to_geo(point)), depth_m);
      sums.squared_error += squared(mean - truth);
      sums.covered += squared(mean - truth) <= squared(kInterval90) * variance ? 1 : 0;
      sums.squared_spread += squared(truth);
      sum += truth;
    }
    sums.squared_spread -= squared(sum) / kPointsPerCheck;
    sums.points += kPointsPerCheck;
  };
  compare(overall_, [&] {
    return LocalPoint{random_.uniform(-1, 1), random_.uniform(-1, 1)} * BenchmarkOcean::kHalfWidthM;
  });
  compare(near_track_, [&] { return draw_near_track(); });

  const std::vector<Hotspot> hotspots = find_hotspots(map, class_index_);
  if (hotspots.empty()) return;
  BenchmarkOcean later = ocean;
  later.advance_to(ocean.time() + 3600);
  const Hotspot best = forecast(hotspots, map, observer.currents(), later.time()).front();
  const LocalPoint place = ocean.frame().to_local(observer.frame().to_geo(best.position));
  double nearest_m = std::numeric_limits<double>::infinity();
  for (const TruePatch& patch : later.patches()) {
    if (patch.class_index == class_index_)
      nearest_m = std::min(nearest_m, length(patch.centre - place));
  }
  hotspot_errors_m_.push_back(nearest_m);
}

MapScore MapScorer::score() const {
  const auto errors = [](const Sums& sums) {
    return MapErrors{std::sqrt(sums.squared_error / sums.points),
                     std::sqrt(sums.squared_spread / sums.points), sums.covered / sums.points};
  };
  MapScore score{errors(overall_), errors(near_track_)};
  if (std::vector<double> errors_m = hotspot_errors_m_; !errors_m.empty()) {
    score.hotspot_error_m = robust_summary(errors_m).median;
  }
  return score;
}

}  // namespace fulmar
