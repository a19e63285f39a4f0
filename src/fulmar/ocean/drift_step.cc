#include "fulmar/ocean/drift_step.h"

#include <cmath>

namespace fulmar {
namespace {

constexpr double kShortestStepS = 0.01;

double current_sd_m_s(const DriftLeg& leg, const Drifter& drifter) {
  return leg.options.current_sd_m_s.value_or(leg.window.sd_m_s(drifter.index, drifter.depth_m));
}

// What a particle adds to the field's velocity during a step: its error, and its swimming.
[[gnu::noinline]] std::array<double, 3> own_motion(const DriftLeg& leg, const Drifter& drifter,
                                                   double seconds) {
  const Particle& particle = *drifter.particle;
  std::array<double, 3> motion{};
  if (const double sd = current_sd_m_s(leg, drifter); sd > 0) {
    const auto [x, y] =
        leg.window.to_grid_units({sd * drifter.current_error[0], sd * drifter.current_error[1]},
                                 drifter.index, drifter.point.y);
    motion = {x, y, 0};
  }
  if (particle.migration != nullptr) {
    const double light = daylight(particle.place, drifter.time + seconds / 2);
    motion[2] =
        (swim(*particle.migration, drifter.depth_m, light, seconds) - drifter.depth_m) / seconds;
  }
  return motion;
}

void place_at(const DriftLeg& leg, Drifter& drifter, GridPoint point, GridIndex index) {
  if (leg.grid.wraps && (point.x < leg.grid.x.front() || point.x > leg.grid.x.back())) {
    point.x -= 360 * std::floor((point.x - leg.grid.x.front()) / 360);
    index = leg.window.index_of(point);
  }
  drifter.point = point;
  drifter.index = index;
}

// Stops `share` of the way to `index`.
[[gnu::noinline]] void stop(const DriftLeg& leg, Drifter& drifter, GridIndex index,
                            FieldWindow::Obstacle obstacle) {
  const double share = obstacle.share * (1 - 1e-6);  // On the water's side of the line.
  index = {std::lerp(drifter.index.column, index.column, share),
           std::lerp(drifter.index.row, index.row, share)};
  place_at(leg, drifter, {leg.grid.x.value_at(index.column), leg.grid.y.value_at(index.row)},
           index);
  drifter.status = obstacle.is_land ? ParticleStatus::kStranded : ParticleStatus::kDeparted;
}

// These two change nothing and return false if the step leads out of the window.
bool carry(const DriftLeg& leg, Drifter& drifter, GridPoint point, double depth_m, UnixTime time) {
  const GridIndex index = leg.window.index_of(point);
  if (!leg.window.holds(index, depth_m)) return false;
  if (const auto obstacle = leg.window.obstacle(drifter.index, index)) [[unlikely]] {
    stop(leg, drifter, index, *obstacle);
    drifter.time = std::lerp(drifter.time, time, obstacle->share);
    return true;
  }
  place_at(leg, drifter, point, index);
  drifter.depth_m = std::max(0.0, std::min(depth_m, leg.window.seabed_m(drifter.index)));
  drifter.time = time;
  return true;
}

[[gnu::noinline]] bool carry_and_stir(const DriftLeg& leg, Drifter& original, GridPoint point,
                                      double depth_m, UnixTime time) {
  const DriftOptions& options = leg.options;
  const double seconds = std::abs(time - original.time);
  Drifter drifter = original;
  if (!carry(leg, drifter, point, depth_m, time)) return false;
  if (options.diffusivity_m2_s > 0 && drifter.status == ParticleStatus::kActive) {
    const double spread_m = std::sqrt(2 * options.diffusivity_m2_s * seconds);
    const auto [east, north] = normal_pair(drifter.random);
    const GridPoint jump =
        leg.window.to_grid_units({spread_m * east, spread_m * north}, drifter.index, point.y);
    point = {drifter.point.x + jump.x, drifter.point.y + jump.y};
    const GridIndex index = leg.window.index_of(point);
    if (!leg.window.holds(index, drifter.depth_m)) return false;
    const auto obstacle = leg.window.obstacle(drifter.index, index);
    if (!obstacle) {
      place_at(leg, drifter, point, index);
      drifter.depth_m = std::min(drifter.depth_m, leg.window.seabed_m(drifter.index));
    } else if (!obstacle->is_land) {
      stop(leg, drifter, index, *obstacle);
    }
  }
  if (const double seabed_m = leg.window.seabed_m(drifter.index); options.mixing && seabed_m > 0) {
    drifter.depth_m = options.mixing->walk(drifter.depth_m, seabed_m, seconds, drifter.random);
    if (!leg.window.holds(drifter.index, drifter.depth_m)) return false;
  }
  if (current_sd_m_s(leg, drifter) > 0) {
    const double kept = std::exp(-seconds / options.error_lifetime_s);
    const auto fresh = normal_pair(drifter.random);
    for (const int axis : {0, 1}) {
      drifter.current_error[axis] = static_cast<float>(kept * drifter.current_error[axis] +
                                                       std::sqrt(1 - kept * kept) * fresh[axis]);
    }
  }
  original = drifter;
  return true;
}

// A step's error as a share of the tolerance. One that crosses more than a cell counts as too long,
// since it could pass an island or a jet without sampling it.
double relative_error(const DriftLeg& leg, const Drifter& drifter, const LaneStep& step, int lane) {
  const double tolerance_m = leg.options.tolerance_m;
  const GridPoint east = leg.window.to_grid_units({tolerance_m, 0}, drifter.index, drifter.point.y);
  const GridPoint north =
      leg.window.to_grid_units({0, tolerance_m}, drifter.index, drifter.point.y);
  const auto square = [](double value) { return value * value; };
  const double error_squared = square(step.error[0][lane]) / (square(east.x) + square(north.x)) +
                               square(step.error[1][lane]) / (square(east.y) + square(north.y)) +
                               square(step.error[2][lane] / tolerance_m);
  const GridIndex end = leg.window.index_of({step.end[0][lane], step.end[1][lane]});
  const double cells_squared =
      square(end.column - drifter.index.column) + square(end.row - drifter.index.row);
  return std::max(square(cells_squared), std::sqrt(error_squared));
}

template <const Tableau& kMethod>
FULMAR_WIDE_VECTORS LegReport advance_by(const DriftLeg& leg, std::span<Drifter> drifters) {
  const DriftOptions& options = leg.options;
  const bool uncertain = options.current_sd_m_s.value_or(leg.window.has_sd() ? 1 : 0) > 0;
  const bool stirred = uncertain || options.diffusivity_m2_s > 0 || options.mixing;
  LegReport report;
  LanePoints start{};
  LanePoints own{};
  Lanes times{};
  Lanes steps{};
  Lanes arrivals{};
  std::array<bool, kLanes> waiting{};
  LaneStep step;
  while (true) {
    int moving = 0;
    for (int lane = 0; lane < std::ssize(drifters); ++lane) {
      const Drifter& drifter = drifters[lane];
      const double left_s = waiting[lane] ? 0 : leg.seconds_left(drifter);
      steps[lane] = 0;
      if (left_s <= 0) continue;
      const bool swims = drifter.particle->migration != nullptr;
      // What happens between steps, randomly or by the sun, needs short steps whatever the error.
      double longest_s = leg.step_s;
      if (kMethod.varies_step()) {
        longest_s =
            stirred || swims ? std::min(drifter.next_step_s, longest_s) : drifter.next_step_s;
      }
      const auto count = static_cast<std::int64_t>(left_s / longest_s + 0.999999);
      steps[lane] = leg.direction * (count > 1 ? left_s / static_cast<double>(count) : left_s);
      arrivals[lane] = drifter.time + steps[lane];
      times[lane] = drifter.time;
      start[0][lane] = drifter.point.x;
      start[1][lane] = drifter.point.y;
      start[2][lane] = drifter.depth_m;
      if (uncertain || swims) {
        const auto motion = own_motion(leg, drifter, std::abs(steps[lane]));
        for (int axis = 0; axis < 3; ++axis) own[axis][lane] = motion[axis];
      }
      ++moving;
    }
    if (moving == 0) return report;

    runge_kutta_step<kMethod>(
        start, times, steps,
        [&](const LanePoints& points, const Lanes& at, LanePoints& rates) {
          leg.window.rates(points, at, own, rates);
        },
        step);

    for (int lane = 0; lane < std::ssize(drifters); ++lane) {
      if (steps[lane] == 0) continue;
      Drifter& drifter = drifters[lane];
      const GridPoint end{step.end[0][lane], step.end[1][lane]};
      double next_step_s = 0;
      if constexpr (kMethod.varies_step()) {
        const double error = relative_error(leg, drifter, step, lane);
        const double taken_s = std::abs(steps[lane]);
        next_step_s = std::max(kShortestStepS, taken_s * step_growth(kMethod, error));
        if (error > 1 && taken_s > 2 * kShortestStepS) {
          drifter.next_step_s = next_step_s;
          ++report.steps;
          continue;
        }
        // A step that was cut short to end on a time of the field says little about the next.
        if (next_step_s > taken_s) next_step_s = std::max(next_step_s, drifter.next_step_s);
      }
      if (stirred ? carry_and_stir(leg, drifter, end, step.end[2][lane], arrivals[lane])
                  : carry(leg, drifter, end, step.end[2][lane], arrivals[lane])) {
        drifter.next_step_s = next_step_s;
        ++report.steps;
      } else {
        waiting[lane] = report.unfinished = true;
      }
    }
  }
}

}  // namespace

LegReport advance(const DriftLeg& leg, std::span<Drifter> drifters) {
  constexpr std::array methods{advance_by<kEuler>,           advance_by<kHeun>,
                               advance_by<kKutta>,           advance_by<kClassic>,
                               advance_by<kBogackiShampine>, advance_by<kDormandPrince>};
  return methods[static_cast<int>(leg.options.integrator)](leg, drifters);
}

}  // namespace fulmar
