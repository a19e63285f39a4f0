#include "fulmar/ocean/field_window.h"

#include <cmath>
#include <cstring>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"

namespace fulmar {
namespace {

constexpr double kMostNodes = 1e8;  // About 6 GB.
constexpr double kFastestMS =
    100;  // More than this is a fill value that the file does not declare.

// 1 / cos, to 1e-8 of the cosine. Unlike std::cos, this is compiled to vector instructions.
double secant(double degrees) {
  const double x = degrees * kDegree;
  const double s = x * x;
  const double cosine =
      1 + s * (-1. / 2 +
               s * (1. / 24 + s * (-1. / 720 +
                                   s * (1. / 40320 + s * (-1. / 3628800 + s * (1. / 479001600))))));
  return 1 / std::max(cosine, 1e-4);
}

bool is_water(double m_s) { return std::abs(m_s) < kFastestMS; }

double or_zero(const std::vector<double>& values, std::size_t node) {
  return !values.empty() && is_water(values[node]) ? values[node] : 0;
}

// For each lane, the node before it within the window, and its share of the way to the next.
struct Cells {
  Cells(const Axis& axis, const Lanes& values, int first, int count) {
    const Lanes indices = axis.indices_of(values);
    const double last = count - 1 - 1e-9;
    for (int lane = 0; lane < kLanes; ++lane) {
      const double index = std::min(std::max(0.0, indices[lane] - first), last);
      node[lane] = static_cast<int>(index);
      share[lane] = static_cast<float>(index - node[lane]);
    }
  }

  std::array<int, kLanes> node;
  std::array<float, kLanes> share;
};

}  // namespace

void FieldWindow::move_to(const FieldBlock& block) {
  if (double(block.area()) * block.levels > kMostNodes) {
    throw Error("the particles span {} x {} x {} nodes, and the limit is {:g}; run them in groups",
                block.columns, block.rows, block.levels, kMostNodes);
  }
  block_ = block;
  slice_times_ = {-1, -1};
  last_ = {grid_.x.size() - 1.0, grid_.y.size() - 1.0};
  // A cell is kept in hand, for the stages within a step. The field's own edge needs none.
  const auto inner = [](int node, double edge, int inward) {
    return node == edge ? -inward * double(INFINITY) : node + inward;
  };
  least_ = {inner(block.first_column, 0, 1), inner(block.first_row, 0, 1)};
  most_ = {inner(block.first_column + block.columns - 1, last_.column, -1),
           inner(block.first_row + block.rows - 1, last_.row, -1)};
  if (grid_.wraps && block.columns < grid_.x.size()) {
    least_.column = std::max(least_.column, 1.0);
    most_.column = std::min(most_.column, last_.column - 1);
  }
  most_depth_m_ =
      block.levels == field_.depths_m.size() ? INFINITY : field_.depths_m[block.levels - 1];

  columns_.clear();
  for (int row = block.first_row; row < block.first_row + block.rows; ++row) {
    for (int column = block.first_column; column < block.first_column + block.columns; ++column) {
      const auto [x, y] = grid_.metric(column, row);
      const double area = x.east_m * y.north_m - x.north_m * y.east_m;
      Column& made = columns_.emplace_back();
      if (!std::isnormal(area)) continue;
      made.per_u = made.per_east_m = {y.north_m / area, -x.north_m / area};
      made.per_v = made.per_north_m = {-y.east_m / area, x.east_m / area};
      if (field_.along_grid) {
        made.per_u = {1 / std::hypot(x.east_m, x.north_m), 0};
        made.per_v = {0, 1 / std::hypot(y.east_m, y.north_m)};
      }
    }
  }
}

void FieldWindow::load(int time_index) {
  const std::array wanted{time_index, std::min(time_index + 1, field_.times.size() - 1)};
  if (wanted == slice_times_) return;
  if (wanted[0] == slice_times_[1] || wanted[1] == slice_times_[0]) {
    std::swap(slices_[0], slices_[1]);
    std::swap(slice_times_[0], slice_times_[1]);
  }
  for (const int side : {0, 1}) {
    if (slice_times_[side] != wanted[side]) slices_[side] = field_.read(wanted[side], block_);
  }
  slice_times_ = wanted;
  start_time_ = field_.times[wanted[0]];
  per_second_ = wanted[0] == wanted[1] ? 0 : 1 / (field_.times[wanted[1]] - start_time_);

  flow_.resize(block_.area() * block_.levels);
  vertical_.resize(slices_[0].down.empty() && !has_sd() ? 0 : flow_.size());
  seabeds_m_.resize(block_.area());
  for (std::size_t column = 0; column < block_.area(); ++column) pack_column(column);
}

void FieldWindow::pack_column(std::size_t column) {
  const auto& [per_east_m, per_north_m, per_u, per_v] = columns_[column];
  const Axis& depths_m = field_.depths_m;
  const std::vector<double>& stated_m = slices_[0].seabed_m;
  const bool on_land = !stated_m.empty() && stated_m[column] <= 0;
  int wet_levels = block_.levels;
  for (const int side : {0, 1}) {
    const FieldValues& slice = slices_[side];
    std::array<float, 4> held{};
    int wet = 0;
    for (int level = 0; level < block_.levels; ++level) {
      const std::size_t node = level * block_.area() + column;
      if (!on_land && wet == level && (is_water(slice.u[node]) || is_water(slice.v[node]))) {
        ++wet;
        const double u = or_zero(slice.u, node);
        const double v = or_zero(slice.v, node);
        held = {float(u * per_u.x + v * per_v.x), float(u * per_u.y + v * per_v.y),
                float(or_zero(slice.down, node)), float(or_zero(slice.sd, node))};
      }
      const std::size_t place = column * block_.levels + level;
      std::memcpy(reinterpret_cast<float*>(&flow_[place]) + 2 * side, &held[0], 2 * sizeof(float));
      if (vertical_.empty()) continue;
      std::memcpy(reinterpret_cast<float*>(&vertical_[place]) + 2 * side, &held[2],
                  2 * sizeof(float));
    }
    wet_levels = std::min(wet_levels, wet);
  }

  // Without a stated depth, the seabed lies halfway to the first dry level. The field itself ends
  // half a level below its last.
  double seabed_m = depths_m.size() == 1 ? INFINITY : depths_m.value_at(depths_m.size() - 0.5);
  if (!stated_m.empty() && stated_m[column] > 0) {
    seabed_m = std::min(seabed_m, stated_m[column]);
  } else if (wet_levels < block_.levels) {
    seabed_m = depths_m.value_at(wet_levels - 0.5);
  }
  seabeds_m_[column] = wet_levels == 0 ? 0 : static_cast<float>(seabed_m);
}

FULMAR_WIDE_VECTORS void FieldWindow::rates(const LanePoints& points, const Lanes& times,
                                            const LanePoints& own,
                                            LanePoints& __restrict out) const {
  Lanes xs = points[0];
  if (grid_.wraps) {
    for (double& x : xs) x += x < grid_.x.front() ? 360 : x > grid_.x.back() ? -360 : 0;
  }
  const Cells x(grid_.x, xs, block_.first_column, block_.columns);
  const Cells y(grid_.y, points[1], block_.first_row, block_.rows);
  const int next_column = block_.levels;
  const int next_row = block_.levels * block_.columns;
  std::array<int, kLanes> corner;
  std::array<float, kLanes> later;
  for (int lane = 0; lane < kLanes; ++lane) {
    corner[lane] = y.node[lane] * next_row + x.node[lane] * next_column;
    later[lane] = static_cast<float>((times[lane] - start_time_) * per_second_);
  }
  // Of one level, or of two at once.
  const auto in_plane = [&]<class Floats>(const Quad* node, int lane, Floats& found) {
    std::array<Floats, 4> at;
#pragma GCC unroll 4
    for (int index = 0; index < 4; ++index) {
      std::memcpy(&at[index], node + index % 2 * next_column + index / 2 * next_row,
                  sizeof(Floats));
    }
    const Floats near = at[0] + x.share[lane] * (at[1] - at[0]);
    const Floats far = at[2] + x.share[lane] * (at[3] - at[2]);
    found = near + y.share[lane] * (far - near);
  };
  const auto in_time = [&](const std::array<Quad, kLanes>& both, int part, Lanes& now) {
    std::array<std::array<float, 4>, kLanes> floats;
    std::memcpy(floats.data(), both.data(), sizeof floats);
    for (int lane = 0; lane < kLanes; ++lane) {
      now[lane] = floats[lane][part] + later[lane] * (floats[lane][part + 2] - floats[lane][part]);
    }
  };
  const auto fill = [&](auto in_space) {
    std::array<Quad, kLanes> both;
    for (int lane = 0; lane < kLanes; ++lane) both[lane] = in_space(flow_.data(), lane);
    in_time(both, 0, out[0]);
    in_time(both, 1, out[1]);
    out[2] = {};
    if (slices_[0].down.empty()) return;
    for (int lane = 0; lane < kLanes; ++lane) both[lane] = in_space(vertical_.data(), lane);
    in_time(both, 0, out[2]);
  };
  if (block_.levels == 1) {
    fill([&](const Quad* nodes, int lane) {
      Quad level;
      in_plane(nodes + corner[lane], lane, level);
      return level;
    });
  } else {
    const Cells z(field_.depths_m, points[2], 0, block_.levels);
    fill([&](const Quad* nodes, int lane) {
      float __attribute__((vector_size(32))) levels;
      in_plane(nodes + corner[lane] + z.node[lane], lane, levels);
      const Quad upper = __builtin_shufflevector(levels, levels, 0, 1, 2, 3);
      const Quad lower = __builtin_shufflevector(levels, levels, 4, 5, 6, 7);
      return upper + z.share[lane] * (lower - upper);
    });
  }
  if (grid_.is_lon_lat) {
    for (int lane = 0; lane < kLanes; ++lane) out[0][lane] *= secant(points[1][lane]);
  }
  for (int axis = 0; axis < 3; ++axis) {
    for (int lane = 0; lane < kLanes; ++lane) out[axis][lane] += own[axis][lane];
  }
}

double FieldWindow::sd_m_s(GridIndex at, double depth_m) const {
  if (!has_sd()) return 0;
  const double level =
      std::clamp(field_.depths_m.index_of(depth_m) + 0.5, 0.0, block_.levels - 1.0);
  const Quad node = vertical_[column_at(at) * block_.levels + static_cast<int>(level)];
  return (node[1] + node[3]) / 2;
}

GridPoint FieldWindow::to_grid_units(LocalPoint offset, GridIndex at, double y) const {
  const Column& column = columns_[column_at(at)];
  return {(offset.east_m * column.per_east_m.x + offset.north_m * column.per_north_m.x) *
              (grid_.is_lon_lat ? secant(y) : 1),
          offset.east_m * column.per_east_m.y + offset.north_m * column.per_north_m.y};
}

// Visits each node's square that the path crosses, in order.
std::optional<FieldWindow::Obstacle> FieldWindow::trace(GridIndex from, GridIndex to) const {
  const std::array start{from.column, from.row};
  const std::array change{to.column - from.column, to.row - from.row};
  const std::array last{last_.column, last_.row};
  std::array<double, 2> node{};
  std::array<double, 2> next_share{};
  double edge_share = INFINITY;
  for (const int axis : {0, 1}) {
    node[axis] = nearest(start[axis]);
    const double border = node[axis] + std::copysign(0.5, change[axis]);
    next_share[axis] = change[axis] == 0 ? INFINITY : (border - start[axis]) / change[axis];
    const double end = start[axis] + change[axis];
    // Rounding must not take a particle out of the field while it runs along the edge.
    if ((axis == 0 && grid_.wraps) || (end >= -1e-9 && end <= last[axis] + 1e-9)) continue;
    edge_share = std::min(edge_share, ((end < 0 ? 0 : last[axis]) - start[axis]) / change[axis]);
  }
  while (true) {
    const int axis = next_share[0] < next_share[1] ? 0 : 1;
    const double share = next_share[axis];
    if (!(share <= std::min(edge_share, 1.0))) break;
    node[axis] += std::copysign(1.0, change[axis]);
    next_share[axis] += 1 / std::abs(change[axis]);
    const double column = grid_.wraps ? node[0] - last[0] * std::floor(node[0] / last[0]) : node[0];
    if (seabed_m({column, node[1]}) == 0) return Obstacle{share, true};
  }
  if (edge_share <= 1) return Obstacle{edge_share, false};
  return std::nullopt;
}

}  // namespace fulmar
