#pragma once

#include <array>
#include <optional>
#include <vector>

#include "fulmar/ocean/current_field.h"
#include "fulmar/ocean/integrators.h"

namespace fulmar {

// A place as a fractional column and row of the whole grid.
struct GridIndex {
  double column = 0;
  double row = 0;
};

// The part of a field that particles are in, between two of its times, ready to be interpolated.
//
// Each node holds its velocity in grid units a second, at both times, as four floats. So one vector
// interpolation in space serves both components and both times. Land has zero velocity, and the
// deepest water's velocity is continued below the seabed.
class FieldWindow {
 public:
  explicit FieldWindow(CurrentField& field) : field_(field), grid_(*field.grid) {}

  void move_to(const FieldBlock& block);
  // Loads the interval from this time of the field to the next.
  void load(int time_index);

  // Linear in x, y, depth and time. Adds `own`, the particles' own motion.
  void rates(const LanePoints& points, const Lanes& times, const LanePoints& own,
             LanePoints& out) const;

  [[nodiscard]] GridIndex index_of(GridPoint point) const {
    return {grid_.x.index_of(point.x), grid_.y.index_of(point.y)};
  }
  // Whether all that a particle here can need has been loaded.
  [[nodiscard]] bool holds(GridIndex at, double depth_m) const {
    return at.column >= least_.column && at.column <= most_.column && at.row >= least_.row &&
           at.row <= most_.row && depth_m <= most_depth_m_;
  }

  // The rest is from the nearest node.
  [[nodiscard]] double seabed_m(GridIndex at) const { return seabeds_m_[column_at(at)]; }
  [[nodiscard]] double sd_m_s(GridIndex at, double depth_m) const;
  [[nodiscard]] bool has_sd() const { return !slices_[0].sd.empty(); }
  // From metres east and north to the grid's units.
  [[nodiscard]] GridPoint to_grid_units(LocalPoint offset, GridIndex at, double y) const;

  struct Obstacle {
    double share;  // Of the way, at which it is met.
    bool is_land;  // Or else the edge of the field.
  };
  // The first that a straight path meets. Land reaches halfway from a dry node to its neighbours.
  [[nodiscard]] std::optional<Obstacle> obstacle(GridIndex from, GridIndex to) const {
    if (is_clear(from, to)) return std::nullopt;
    return trace(from, to);
  }

 private:
  using Quad = float __attribute__((vector_size(16)));
  struct Column {
    GridPoint per_east_m, per_north_m;
    GridPoint per_u, per_v;  // For each m/s of the field's two components.
  };

  // Indices are not negative, and std::lround is a call into the library.
  // NOLINTNEXTLINE(bugprone-incorrect-roundings)
  [[nodiscard]] static int nearest(double index) { return static_cast<int>(index + 0.5); }
  [[nodiscard]] std::size_t column_at(GridIndex at) const {
    const int column = std::clamp(nearest(at.column) - block_.first_column, 0, block_.columns - 1);
    const int row = std::clamp(nearest(at.row) - block_.first_row, 0, block_.rows - 1);
    return std::size_t(row) * block_.columns + column;
  }
  [[nodiscard]] bool is_clear(GridIndex from, GridIndex to) const {
    return to.column >= 0 && to.column <= last_.column && to.row >= 0 && to.row <= last_.row &&
           nearest(from.column) == nearest(to.column) && nearest(from.row) == nearest(to.row);
  }
  [[nodiscard]] std::optional<Obstacle> trace(GridIndex from, GridIndex to) const;
  void pack_column(std::size_t column);

  CurrentField& field_;
  const Grid& grid_;
  FieldBlock block_;
  GridIndex least_, most_, last_;
  double most_depth_m_ = 0;
  std::vector<Column> columns_;

  std::array<FieldValues, 2> slices_;
  std::array<int, 2> slice_times_{-1, -1};
  double start_time_ = 0;
  double per_second_ = 0;
  std::vector<Quad> flow_;      // x and y, then x and y at the later time. Levels lie side by side.
  std::vector<Quad> vertical_;  // The same for down and sd.
  std::vector<float> seabeds_m_;  // Zero on land.
};

}  // namespace fulmar
