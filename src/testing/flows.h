#pragma once

// Flows whose answers are known, shared by the tests and the benchmark of drift.

#include <cmath>
#include <functional>

#include "fulmar/ocean/current_field.h"
#include "fulmar/ocean/integrators.h"
#include "fulmar/ocean/mixing.h"

namespace fulmar::testing {

// A field on a plane, from a formula for east, north and down in m/s. NaN is land.
class FormulaField : public CurrentField {
 public:
  using Formula = std::function<std::array<double, 3>(LocalPoint, double depth_m, UnixTime)>;

  FormulaField(const Axis& metres, Axis depths, Axis seconds, Formula formula)
      : formula_(std::move(formula)) {
    grid = projected_grid(metres, metres, {to_plane, to_place, kRadiusM});
    depths_m = std::move(depths);
    times = std::move(seconds);
    along_grid = true;
  }

  // So near the equator that the plane is true to 1e-6 within 10 km.
  static GeoPoint to_place(GridPoint point) { return {point.y / kDegreeM, point.x / kDegreeM}; }
  static GridPoint to_plane(GeoPoint place) {
    return {place.longitude * kDegreeM, place.latitude * kDegreeM};
  }

  [[nodiscard]] FieldValues read(int time_index, const FieldBlock& block) override {
    FieldValues values;
    for (int level = 0; level < block.levels; ++level) {
      for (int row = block.first_row; row < block.first_row + block.rows; ++row) {
        for (int column = 0; column < block.columns; ++column) {
          const auto [u, v, down] = formula_({grid->x[block.first_column + column], grid->y[row]},
                                             depths_m[level], times[time_index]);
          values.u.push_back(u);
          values.v.push_back(v);
          if (depths_m.size() > 1) values.down.push_back(down);
        }
      }
    }
    nodes_read += values.u.size();
    return values;
  }

  std::size_t nodes_read = 0;

 private:
  static constexpr double kDegreeM = 1e5;
  static constexpr double kRadiusM = kDegreeM * 57.29577951308232;

  Formula formula_;
};

// The error after turning in a vortex whose rate is r^2 (1 + cos t), from radius 1 until t = 2.
template <const Tableau& kMethod>
double vortex_error(int steps) {
  LaneStep step{};
  step.end[0].fill(1);
  Lanes times{};
  Lanes lengths{};
  lengths.fill(2.0 / steps);
  const auto rates = [](const LanePoints& points, const Lanes& at, LanePoints& out) {
    const double rate =
        (points[0][0] * points[0][0] + points[1][0] * points[1][0]) * (1 + std::cos(at[0]));
    out = {};
    out[0][0] = -rate * points[1][0];
    out[1][0] = rate * points[0][0];
  };
  for (int count = 0; count < steps; ++count) {
    times.fill(count * lengths[0]);
    runge_kutta_step<kMethod>(LanePoints(step.end), times, lengths, rates, step);
  }
  const double angle = 2 + std::sin(2.0);
  return std::hypot(step.end[0][0] - std::cos(angle), step.end[1][0] - std::sin(angle));
}

template <const Tableau& kMethod>
double observed_order() {
  const int steps = 8192 >> (kMethod.order + 1);
  return std::log2(vortex_error<kMethod>(steps) / vortex_error<kMethod>(2 * steps));
}

// A stirred surface layer over a sharp thermocline, with no mixing at the surface or the seabed.
inline const std::map<double, double> kHarshMixing{{0, 0},     {5, 0.03},  {12, 0.02}, {15, 1e-4},
                                                   {20, 1e-4}, {30, 5e-3}, {40, 0}};

// Walks an even cloud in 40 m of water, and gives the largest change of density in ten layers.
inline double worst_unmixing(int particles, const std::function<double(double, Random&)>& walk) {
  std::array<double, 10> densities{};
  for (int particle = 0; particle < particles; ++particle) {
    Random random(7, particle);
    const double depth_m = walk(40 * (particle + 0.5) / particles, random);
    densities[std::min(9, static_cast<int>(depth_m / 4))] += 10.0 / particles;
  }
  const auto [least, most] = std::ranges::minmax(densities);
  return std::max(1 - least, most - 1);
}

}  // namespace fulmar::testing
