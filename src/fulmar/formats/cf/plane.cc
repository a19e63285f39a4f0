#include "fulmar/formats/cf/plane.h"

#include <algorithm>
#include <cmath>

#include "fulmar/formats/cf/projection.h"
#include "fulmar/formats/cf_units.h"

namespace fulmar::cf {
namespace {

// Nodes that are even but for their rounding to 32 bits are made so, which speeds up every look-up.
Axis horizontal_axis(const NetcdfVariable& variable, double unit, std::vector<int>& order) {
  std::vector<double> values = variable.read();
  for (std::size_t node = 0; node < values.size(); ++node) {
    values[node] *= unit;
    if (node == 0 || !is_longitude(variable) || std::abs(values[node] - values[node - 1]) <= 180)
      continue;
    values[node] = values[node - 1] + std::remainder(values[node] - values[node - 1], 360);
  }
  order = make_ascending(values);
  Axis axis = axis_of(variable, values);
  if (axis.size() < 3) return axis;
  const double spacing = (axis.back() - axis.front()) / (axis.size() - 1);
  const double rounding = 2e-7 * std::max(std::abs(axis.front()), std::abs(axis.back()));
  for (int node = 0; node < axis.size(); ++node) {
    if (std::abs(axis[node] - axis.front() - node * spacing) > rounding) return axis;
  }
  return Axis::evenly(axis.front(), spacing, axis.size());
}

std::optional<Array> find_on_plane(const NetcdfFile& file, const Array& array,
                                   bool (*is_wanted)(const NetcdfVariable&)) {
  for (const NetcdfVariable& variable : file.variables()) {
    if (variable.shape().size() < 2 || !is_wanted(variable)) continue;
    if (Array candidate(file, variable); candidate.shares_plane(array)) return candidate;
  }
  return std::nullopt;
}

std::optional<NetcdfVariable> mapping_of(const NetcdfFile& file, const Array& array) {
  if (auto named = file.find(array.variable().text("grid_mapping"))) return named;
  for (const NetcdfVariable& variable : file.variables()) {
    if (!variable.text("grid_mapping_name").empty()) return variable;
  }
  return std::nullopt;
}

// At the corners and the middle.
double disagreement_m(const Plane& plane, const Array& latitudes, const Array& longitudes) {
  const Grid& grid = *plane.grid;
  double worst_m = 0;
  for (const int row : {0, grid.y.size() / 2, grid.y.size() - 1}) {
    for (const int column : {0, grid.x.size() / 2, grid.x.size() - 1}) {
      const Array::Indices node{{{0}, {0}, {plane.rows[row]}, {plane.columns[column]}}};
      worst_m = std::max(worst_m, distance_m(grid.to_geo({grid.x[column], grid.y[row]}),
                                             {latitudes.read(node)[0], longitudes.read(node)[0]}));
    }
  }
  return worst_m;
}

}  // namespace

Axis axis_of(const NetcdfVariable& variable, std::vector<double> values) {
  try {
    return Axis(std::move(values));
  } catch (const Error& error) {
    throw Error("{}: {}", variable.name(), error.what());
  }
}

Plane read_plane(const NetcdfFile& file, const Array& array, Progress& progress) {
  Plane plane{nullptr, first_indices(array.size(kRow)), first_indices(array.size(kColumn))};
  const auto& x = array.coordinate(kColumn);
  const auto& y = array.coordinate(kRow);
  if (x && y && is_longitude(*x) && is_latitude(*y)) {
    for (const NetcdfVariable& axis : {*x, *y}) {
      const std::string units = axis.text("units");
      if (units.empty() || is_one_of(units.substr(0, 3), {"deg"})) continue;
      throw Error("{} has unknown units '{}'; expected degrees", axis.name(), units);
    }
    plane.grid =
        lon_lat_grid(horizontal_axis(*x, 1, plane.columns), horizontal_axis(*y, 1, plane.rows));
    plane.columns.push_back(plane.columns.front());  // For a grid that wraps.
    return plane;
  }

  const auto latitudes = find_on_plane(file, array, is_latitude);
  const auto longitudes = find_on_plane(file, array, is_longitude);
  const bool has_places = latitudes && longitudes;
  const auto mapping = mapping_of(file, array);
  if (x && y && (metres_in(x->text("units")) || (mapping && !has_places))) {
    const Axis x_m = horizontal_axis(*x, length_unit(*x), plane.columns);
    const Axis y_m = horizontal_axis(*y, length_unit(*y), plane.rows);
    if (auto projection = mapping ? read_projection(*mapping, length_unit(*x)) : std::nullopt) {
      plane.grid = projected_grid(x_m, y_m, std::move(*projection));
      const double apart_m = has_places ? disagreement_m(plane, *latitudes, *longitudes) : 0;
      if (apart_m <= std::max(5.0, plane.grid->cell_size_m() / 20)) return plane;
      progress.warn(fmt::format(
          "{}: its projection and its latitudes and longitudes disagree by up to {:.0f} m; the "
          "latitudes and longitudes are used",
          file.path().string(), apart_m));
    }
  }
  if (!has_places) {
    throw Error(
        "nothing says where {} lies: it has no latitudes and longitudes, and no known "
        "grid_mapping",
        array.variable().name());
  }
  const Array::Indices all{{{0}, {0}, plane.rows, plane.columns}};
  const std::vector<double> north = latitudes->read(all);
  std::vector<GeoPoint> nodes(north.size());
  std::ranges::transform(
      north, longitudes->read(all), nodes.begin(),
      [](double latitude, double longitude) { return GeoPoint{latitude, longitude}; });
  plane.grid = curvilinear_grid(array.size(kColumn), array.size(kRow), nodes);
  return plane;
}

}  // namespace fulmar::cf
