#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "fulmar/core/geodesy.h"
#include "fulmar/ocean/axis.h"

// Particles move in a grid's own coordinates, so that a step never has to search or project.

namespace fulmar {

// Degrees, projected metres or fractional indices, as the grid's axes are.
struct GridPoint {
  double x = 0;
  double y = 0;
};

// How far one unit of x, and one of y, take a particle.
struct GridMetric {
  LocalPoint x;
  LocalPoint y;
};

// The horizontal layout of an ocean model. One thread uses it at a time.
class Grid {
 public:
  virtual ~Grid() = default;

  // Empty outside the grid.
  [[nodiscard]] std::optional<GridPoint> to_grid(GeoPoint place) const;
  [[nodiscard]] virtual GeoPoint to_geo(GridPoint point) const = 0;
  [[nodiscard]] virtual GridMetric metric(int column, int row) const = 0;
  // The shorter side of the middle cell.
  [[nodiscard]] double cell_size_m() const;

  Axis x;
  Axis y;
  // x is longitude, and its metric leaves out the cosine of latitude, for each particle to apply.
  bool is_lon_lat = false;
  bool wraps = false;  // Round the globe: the last column is the first again.

 protected:
  Grid(Axis x_axis, Axis y_axis);  // Throws Error unless each has two nodes.
  [[nodiscard]] virtual std::optional<GridPoint> locate(GeoPoint place) const = 0;
};

// Longitudes may lie in any range. An axis that goes round the globe gets its closing column.
[[nodiscard]] std::shared_ptr<Grid> lon_lat_grid(const Axis& longitudes, Axis latitudes);

// From the place of every node, row by row. Cells are bilinear in three dimensions, so the poles
// and the date line are like anywhere else.
[[nodiscard]] std::shared_ptr<Grid> curvilinear_grid(int columns, int rows,
                                                     const std::vector<GeoPoint>& nodes);

struct Projection {
  std::function<GridPoint(GeoPoint)> forward;
  std::function<GeoPoint(GridPoint)> inverse;
  std::optional<double> sphere_radius_m;  // The earth that the model used, if not WGS 84.
};

[[nodiscard]] std::shared_ptr<Grid> projected_grid(Axis x_m, Axis y_m, Projection projection);

}  // namespace fulmar
