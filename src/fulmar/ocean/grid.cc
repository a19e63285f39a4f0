#include "fulmar/ocean/grid.h"

#include <Eigen/Core>
#include <cmath>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"

namespace fulmar {
namespace {

using Vector = Eigen::Vector3d;

Vector zenith_of(GeoPoint place) {
  const double latitude = place.latitude * kDegree;
  const double longitude = place.longitude * kDegree;
  return {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
          std::sin(latitude)};
}

GeoPoint place_under(const Vector& zenith) {
  return {std::atan2(zenith.z(), std::hypot(zenith.x(), zenith.y())) / kDegree,
          std::atan2(zenith.y(), zenith.x()) / kDegree};
}

// The radii of curvature of WGS 84, eastward and northward.
LocalPoint earth_radii(double latitude) {
  constexpr double eccentricity_squared = 6.69437999014e-3;
  const double shrink = 1 - eccentricity_squared * std::pow(std::sin(latitude * kDegree), 2);
  const double eastward_m = 6378137 / std::sqrt(shrink);
  return {eastward_m, eastward_m * (1 - eccentricity_squared) / shrink};
}

// From how the zenith changes for each unit of x and y.
GridMetric metric_at(GeoPoint place, const Vector& along_x, const Vector& along_y,
                     LocalPoint radii) {
  const Vector east = zenith_of({0, place.longitude + 90}) * radii.east_m;
  const Vector north = zenith_of({place.latitude + 90, place.longitude}) * radii.north_m;
  return {{along_x.dot(east), along_x.dot(north)}, {along_y.dot(east), along_y.dot(north)}};
}

class LonLatGrid : public Grid {
 public:
  LonLatGrid(Axis longitudes, Axis latitudes) : Grid(std::move(longitudes), std::move(latitudes)) {
    is_lon_lat = true;
    wraps = std::abs(x.back() - x.front() - 360) < 1e-3;
  }

  [[nodiscard]] GeoPoint to_geo(GridPoint point) const override {
    return {point.y, std::remainder(point.x, 360)};
  }
  [[nodiscard]] GridMetric metric(int /*column*/, int row) const override {
    const LocalPoint radii = earth_radii(y[row]);
    return {{radii.east_m * kDegree, 0}, {0, radii.north_m * kDegree}};
  }

 private:
  [[nodiscard]] std::optional<GridPoint> locate(GeoPoint place) const override {
    const double turns = std::floor((place.longitude - x.front() + (wraps ? 0 : 1e-4)) / 360);
    return GridPoint{place.longitude - 360 * turns, place.latitude};
  }
};

class ProjectedGrid : public Grid {
 public:
  ProjectedGrid(Axis x_m, Axis y_m, Projection projection)
      : Grid(std::move(x_m), std::move(y_m)), projection_(std::move(projection)) {}

  [[nodiscard]] GeoPoint to_geo(GridPoint point) const override {
    return projection_.inverse(point);
  }
  [[nodiscard]] GridMetric metric(int column, int row) const override {
    constexpr double step_m = 10;
    const GeoPoint place = to_geo({x[column], y[row]});
    const auto change = [&](double dx, double dy) -> Vector {
      return (zenith_of(to_geo({x[column] + dx, y[row] + dy})) - zenith_of(place)) / step_m;
    };
    const auto radius_m = projection_.sphere_radius_m;
    return metric_at(place, change(step_m, 0), change(0, step_m),
                     radius_m ? LocalPoint{*radius_m, *radius_m} : earth_radii(place.latitude));
  }

 private:
  [[nodiscard]] std::optional<GridPoint> locate(GeoPoint place) const override {
    return projection_.forward(place);
  }

  Projection projection_;
};

class CurvilinearGrid : public Grid {
 public:
  CurvilinearGrid(int columns, int rows, const std::vector<GeoPoint>& nodes)
      : Grid(Axis::evenly(0, 1, columns), Axis::evenly(0, 1, rows)) {
    zeniths_.reserve(nodes.size());
    for (const GeoPoint node : nodes) {
      if (!(std::abs(node.latitude) <= 90) || !std::isfinite(node.longitude)) {
        throw Error("a node has no latitude and longitude");
      }
      zeniths_.push_back(zenith_of(node));
    }
  }

  [[nodiscard]] GeoPoint to_geo(GridPoint point) const override {
    return place_under(patch_at(point).zenith);
  }
  [[nodiscard]] GridMetric metric(int column, int row) const override {
    const int left = std::max(column - 1, 0);
    const int right = std::min(column + 1, x.size() - 1);
    const int below = std::max(row - 1, 0);
    const int above = std::min(row + 1, y.size() - 1);
    const GeoPoint place = place_under(node(column, row));
    return metric_at(place, (node(right, row) - node(left, row)) / (right - left),
                     (node(column, above) - node(column, below)) / (above - below),
                     earth_radii(place.latitude));
  }

 private:
  struct Patch {
    Vector zenith, along_x, along_y;
  };

  [[nodiscard]] const Vector& node(int column, int row) const {
    return zeniths_[std::size_t(row) * x.size() + column];
  }

  [[nodiscard]] Patch patch_at(GridPoint point) const {
    const int column = static_cast<int>(std::clamp(point.x, 0.0, x.back() - 1));
    const int row = static_cast<int>(std::clamp(point.y, 0.0, y.back() - 1));
    const Vector& corner = node(column, row);
    const Vector side_x = node(column + 1, row) - corner;
    const Vector side_y = node(column, row + 1) - corner;
    const Vector twist = node(column + 1, row + 1) - corner - side_x - side_y;
    const double s = point.x - column;
    const double t = point.y - row;
    return {corner + s * side_x + t * side_y + s * t * twist, side_x + t * twist,
            side_y + s * twist};
  }

  // Newton's method, from cell to cell.
  [[nodiscard]] std::optional<GridPoint> walk(GridPoint point, GeoPoint place) const {
    const Vector east = zenith_of({0, place.longitude + 90});
    const Vector north = zenith_of({place.latitude + 90, place.longitude});
    for (int round = 0; round < 30; ++round) {
      const auto [zenith, along_x, along_y] = patch_at(point);
      const double area =
          along_x.dot(east) * along_y.dot(north) - along_x.dot(north) * along_y.dot(east);
      const double dx =
          (zenith.dot(north) * along_y.dot(east) - zenith.dot(east) * along_y.dot(north)) / area;
      const double dy =
          (zenith.dot(east) * along_x.dot(north) - zenith.dot(north) * along_x.dot(east)) / area;
      if (!std::isfinite(dx + dy)) break;
      if (std::abs(dx) + std::abs(dy) < 1e-8) {
        if (zenith.dot(zenith_of(place)) < 0) break;  // The far side of the earth.
        return GridPoint{point.x + dx, point.y + dy};
      }
      point = {std::clamp(point.x + dx, -1e-3, x.back() + 1e-3),
               std::clamp(point.y + dy, -1e-3, y.back() + 1e-3)};
    }
    return std::nullopt;
  }

  // The last answer is usually near. Otherwise start from the nearest of about 64 x 64 nodes.
  [[nodiscard]] std::optional<GridPoint> locate(GeoPoint place) const override {
    std::optional<GridPoint> found = walk(last_found_, place);
    if (!found) {
      const Vector target = zenith_of(place);
      GridPoint start;
      double best = -2;
      for (int row = 0; row < y.size(); row += 1 + y.size() / 64) {
        for (int column = 0; column < x.size(); column += 1 + x.size() / 64) {
          if (const double closeness = node(column, row).dot(target); closeness > best) {
            best = closeness;
            start = {x[column], y[row]};
          }
        }
      }
      found = walk(start, place);
    }
    last_found_ = found.value_or(last_found_);
    return found;
  }

  std::vector<Vector> zeniths_;
  mutable GridPoint last_found_;
};

}  // namespace

Grid::Grid(Axis x_axis, Axis y_axis) : x(std::move(x_axis)), y(std::move(y_axis)) {
  if (x.size() < 2 || y.size() < 2) {
    throw Error("the grid is {} by {} nodes, and drift needs 2 by 2", x.size(), y.size());
  }
}

std::optional<GridPoint> Grid::to_grid(GeoPoint place) const {
  // A start that was copied from a node on the edge may be rounded to just beyond it.
  const auto near = [](const Axis& axis, double value) {
    return value >= axis.value_at(-1e-3) && value <= axis.value_at(axis.size() - 1 + 1e-3);
  };
  const auto point = locate(place);
  if (!point || !near(x, point->x) || !near(y, point->y)) return std::nullopt;
  return GridPoint{std::clamp(point->x, x.front(), x.back()),
                   std::clamp(point->y, y.front(), y.back())};
}

double Grid::cell_size_m() const {
  const int column = x.size() / 2;
  const int row = y.size() / 2;
  const double middle_y = (y[row] + y[row - 1]) / 2;
  return std::min(distance_m(to_geo({x[column - 1], middle_y}), to_geo({x[column], middle_y})),
                  distance_m(to_geo({x[column], y[row - 1]}), to_geo({x[column], y[row]})));
}

std::shared_ptr<Grid> lon_lat_grid(const Axis& longitudes, Axis latitudes) {
  if (latitudes.front() < -90.001 || latitudes.back() > 90.001) {
    throw Error("its latitudes go beyond 90 degrees");
  }
  std::vector<double> nodes(longitudes.size());
  for (int node = 0; node < longitudes.size(); ++node) nodes[node] = longitudes[node];
  const double gap = longitudes.front() + 360 - longitudes.back();
  if (gap > 1e-3 && gap < 1.5 * (longitudes.value_at(1) - longitudes.front())) {
    nodes.push_back(longitudes.front() + 360);
  }
  return std::make_shared<LonLatGrid>(Axis(std::move(nodes)), std::move(latitudes));
}

std::shared_ptr<Grid> curvilinear_grid(int columns, int rows, const std::vector<GeoPoint>& nodes) {
  return std::make_shared<CurvilinearGrid>(columns, rows, nodes);
}

std::shared_ptr<Grid> projected_grid(Axis x_m, Axis y_m, Projection projection) {
  return std::make_shared<ProjectedGrid>(std::move(x_m), std::move(y_m), std::move(projection));
}

}  // namespace fulmar
