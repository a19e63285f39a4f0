#include "fulmar/ocean/drift.h"

#include <tbb/parallel_for.h>

#include <atomic>
#include <cmath>

#include "fulmar/ocean/drift_step.h"

namespace fulmar {
namespace {

constexpr double kLongestLegS = 6 * 3600;  // Swimmers learn where they are this often, for the sun.
constexpr double kUsualSpeedMS = 0.5;      // Only sizes the first window.

void check_times(const CurrentField& field, std::span<const Particle> particles) {
  if (field.times.size() == 1) return;
  for (const Particle& particle : particles) {
    for (const auto& [what, time] : {std::pair{"start", particle.time}, {"end", particle.end}}) {
      if (time >= field.times.front() - 1e-3 && time <= field.times.back() + 1e-3) continue;
      throw Error("the {} at {} is outside the time span of the currents, {} to {}", what,
                  format_time(time), format_time(field.times.front()),
                  format_time(field.times.back()));
    }
  }
}

class DriftRun {
 public:
  DriftRun(CurrentField& field, std::span<Particle> particles, const DriftOptions& options)
      : field_(field),
        grid_(*field.grid),
        has_swimmers_(std::ranges::any_of(particles, &Particle::migration)),
        options_(options),
        window_(field) {
    const double cell_m = std::max(1.0, grid_.cell_size_m());
    report_.step_s = options.step_s.value_or(std::min(900.0, std::ceil(cell_m / 2)));
    margin_cells_ = std::min(64.0, 3 + kUsualSpeedMS * 3 * 3600 / cell_m);
    drifters_.reserve(particles.size());
    for (Particle& particle : particles) {
      if (particle.end < particle.time) direction_ = -1;
      const auto point = grid_.to_grid(particle.place);
      Random random(options.seed, drifters_.size());
      const auto [east, north] = normal_pair(random);
      drifters_.push_back({&particle,
                           point.value_or(GridPoint{}),
                           window_.index_of(point.value_or(GridPoint{})),
                           particle.depth_m,
                           particle.time,
                           particle.end,
                           report_.step_s,
                           random,
                           {static_cast<float>(east), static_cast<float>(north)},
                           point ? ParticleStatus::kActive : ParticleStatus::kOutside});
    }
    // Neighbours then share the processor's cache.
    std::ranges::stable_sort(drifters_, {}, [](const Drifter& drifter) {
      return std::pair(static_cast<int>(drifter.index.row / 4), drifter.index.column);
    });
  }

  DriftReport run(Progress& progress) {
    const auto earlier = [&](UnixTime left, UnixTime right) {
      return direction_ * (right - left) > 0;
    };
    const UnixTime first = std::ranges::min(drifters_, earlier, &Drifter::time).time;
    const UnixTime last = std::ranges::max(drifters_, earlier, &Drifter::end).end;
    check_starts(interval_after(first));
    if (options_.started) options_.started();

    const double snapshot_s = options_.snapshot_s.value_or(INFINITY);
    if (options_.snapshot_s) options_.snapshot(first);
    int snapshots = 1;
    for (UnixTime time = first; earlier(time, last);) {
      progress.update("drifting", std::abs(time - first), std::abs(last - first));
      const int interval = interval_after(time);
      const UnixTime next_snapshot = first + direction_ * snapshots * snapshot_s;
      const UnixTime next_data = field_.times.value_at(interval + (direction_ > 0 ? 1 : 0));
      time = std::min({last, next_snapshot, earlier(time, next_data) ? next_data : last,
                       time + direction_ * kLongestLegS},
                      earlier);
      run_leg(interval, time, progress);
      update_particles(time == next_snapshot || time == last);
      if (time == next_snapshot) {
        options_.snapshot(time);
        ++snapshots;
      }
    }
    return report_;
  }

 private:
  [[nodiscard]] int interval_after(UnixTime time) const {
    const double index = field_.times.index_of(time + direction_ * 1e-4);
    return static_cast<int>(std::clamp(index, 0.0, std::max(0.0, field_.times.size() - 2.0)));
  }

  // Puts the window round the drifters that are still moving. False if there are none.
  bool place_window() {
    GridIndex least{INFINITY, INFINITY};
    GridIndex most{-INFINITY, -INFINITY};
    double deepest_m = 0;
    for (const Drifter& drifter : drifters_) {
      if (drifter.status != ParticleStatus::kActive) continue;
      least = {std::min(least.column, drifter.index.column),
               std::min(least.row, drifter.index.row)};
      most = {std::max(most.column, drifter.index.column), std::max(most.row, drifter.index.row)};
      deepest_m = std::max(deepest_m, drifter.depth_m);
    }
    if (least.row > most.row) return false;
    const auto span = [&](double low, double high, int size) {
      const int first = static_cast<int>(std::max(0.0, low - margin_cells_));
      return std::pair{first,
                       static_cast<int>(std::min<double>(size, high + margin_cells_ + 2)) - first};
    };
    FieldBlock block;
    std::tie(block.first_column, block.columns) = span(least.column, most.column, grid_.x.size());
    std::tie(block.first_row, block.rows) = span(least.row, most.row, grid_.y.size());
    if (grid_.wraps &&
        (block.first_column == 0 || block.first_column + block.columns == grid_.x.size())) {
      block.first_column = 0;
      block.columns = grid_.x.size();
    }
    const double levels = std::max(0.0, field_.depths_m.index_of(deepest_m)) + 1 + margin_levels_;
    block.levels = static_cast<int>(std::min<double>(levels, field_.depths_m.size()));
    window_.move_to(block);
    return true;
  }

  void check_starts(int interval) {
    if (place_window()) window_.load(interval);
    for (Drifter& drifter : drifters_) {
      if (drifter.status == ParticleStatus::kActive) {
        const double seabed_m = window_.seabed_m(drifter.index);
        if (drifter.depth_m > seabed_m) drifter.status = ParticleStatus::kBelowSeabed;
        if (seabed_m == 0) drifter.status = ParticleStatus::kOnLand;
      }
      drifter.particle->status = drifter.status;
    }
  }

  void run_leg(int interval, UnixTime end, Progress& progress) {
    const DriftLeg leg{grid_, window_, options_, report_.step_s, direction_, end};
    const auto has_work = [&](const Drifter& drifter) { return leg.seconds_left(drifter) > 0; };
    for (int round = 0; std::ranges::any_of(drifters_, has_work); ++round) {
      if (round > 1) margin_cells_ *= 2;
      if (round > 1) margin_levels_ *= 2;
      if (round > 40) throw Error("a particle's path is not finite");
      if (round > 0) place_window();
      window_.load(interval);
      std::atomic<std::int64_t> steps = 0;
      std::atomic<bool> unfinished = false;
      const std::size_t batches = (drifters_.size() + kLanes - 1) / kLanes;
      tbb::parallel_for(tbb::blocked_range<std::size_t>(0, batches, 4), [&](const auto& range) {
        LegReport sum;
        for (std::size_t batch = range.begin(); batch < range.end() && !progress.cancelled();
             ++batch) {
          const std::size_t first = batch * kLanes;
          const std::size_t count = std::min<std::size_t>(kLanes, drifters_.size() - first);
          const LegReport done = advance(leg, std::span(drifters_).subspan(first, count));
          sum = {sum.steps + done.steps, sum.unfinished || done.unfinished};
        }
        steps += sum.steps;
        if (sum.unfinished) unfinished = true;
      });
      progress.throw_if_cancelled();
      report_.steps += steps;
      if (!unfinished) break;
    }
  }

  void update_particles(bool all) {
    if (!all && !has_swimmers_) return;
    for (const Drifter& drifter : drifters_) {
      Particle& particle = *drifter.particle;
      if (drifter.time != particle.time) particle.place = grid_.to_geo(drifter.point);
      particle.depth_m = drifter.depth_m;
      particle.time = drifter.time;
      particle.status = drifter.status;
    }
  }

  CurrentField& field_;
  const Grid& grid_;
  bool has_swimmers_;
  const DriftOptions& options_;
  FieldWindow window_;
  std::vector<Drifter> drifters_;
  double direction_ = 1;
  double margin_cells_ = 0;
  double margin_levels_ = 2;
  DriftReport report_;
};

}  // namespace

DriftReport drift(CurrentField& field, std::span<Particle> particles, const DriftOptions& options,
                  Progress& progress) {
  if (particles.empty()) return {};
  check_times(field, particles);
  return DriftRun(field, particles, options).run(progress);
}

}  // namespace fulmar
