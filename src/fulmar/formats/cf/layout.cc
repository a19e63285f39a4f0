#include "fulmar/formats/cf/layout.h"

#include <algorithm>
#include <numeric>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/cf_units.h"

namespace fulmar::cf {
namespace {

constexpr std::size_t kLongestDimension = 10'000'000;

std::optional<Direction> direction_of(const NetcdfVariable& coordinate) {
  const std::string standard_name = coordinate.text("standard_name");
  const std::string axis = to_lower(coordinate.text("axis"));
  if (standard_name == "forecast_reference_time") return std::nullopt;
  if (axis == "t" || standard_name == "time" ||
      coordinate.text("units").find(" since ") != std::string::npos) {
    return kTime;
  }
  if (axis == "z" || standard_name == "depth" || standard_name.starts_with("ocean_s") ||
      !coordinate.text("positive").empty()) {
    return kDepth;
  }
  if (axis == "x" || is_longitude(coordinate) || standard_name == "projection_x_coordinate") {
    return kColumn;
  }
  if (axis == "y" || is_latitude(coordinate) || standard_name == "projection_y_coordinate") {
    return kRow;
  }
  return std::nullopt;
}

std::optional<Direction> direction_by_name(const std::string& dimension) {
  if (is_one_of(dimension, {"time", "ocean_time", "t"})) return kTime;
  if (is_one_of(dimension, {"depth", "z", "lev", "level", "s_rho", "s_w"})) return kDepth;
  if (is_one_of(dimension, {"y", "eta_rho", "eta_u", "eta_v"})) return kRow;
  if (is_one_of(dimension, {"x", "xi_rho", "xi_u", "xi_v"})) return kColumn;
  return std::nullopt;
}

// The variable of the dimension's own name, or else one along it that says what it is.
std::optional<NetcdfVariable> coordinate_of(const NetcdfFile& file, const std::string& dimension) {
  std::optional<NetcdfVariable> other;
  for (const NetcdfVariable& variable : file.variables()) {
    if (variable.dimensions() != std::vector{dimension} || variable.is_text()) continue;
    if (variable.name() == dimension && direction_of(variable)) return variable;
    if (direction_of(variable) || (!other && variable.name() == dimension)) other = variable;
  }
  return other;
}

// grid_longitude and grid_latitude are those of a rotated pole.
bool is_angle(const NetcdfVariable& variable, const std::string& kind, Names units, Names names) {
  const std::string standard_name = variable.text("standard_name");
  return standard_name != "grid_" + kind &&
         (standard_name == kind || is_one_of(variable.text("units"), units) ||
          is_one_of(variable.name(), names));
}

double unit_or_throw(const NetcdfVariable& variable, std::optional<double> factor,
                     std::string_view example) {
  if (factor) return *factor;
  throw FileError(variable.path(), "{} has unknown units '{}'; expected the like of '{}'",
                  variable.name(), variable.text("units"), example);
}

}  // namespace

bool is_one_of(std::string_view text, Names names) {
  return std::ranges::find(names, to_lower(trim(text))) != names.end();
}

std::optional<NetcdfVariable> find_variable(const NetcdfFile& file, Names standard_names,
                                            Names names) {
  std::optional<NetcdfVariable> best;
  for (const bool standard : {true, false}) {
    for (const std::string_view wanted : standard ? standard_names : names) {
      for (const NetcdfVariable& variable : file.variables()) {
        const std::string standard_name = variable.text("standard_name");
        if (!standard && !standard_name.empty()) continue;
        if (!is_one_of(standard ? standard_name : variable.name(), {wanted})) continue;
        if (!best || variable.shape().size() > best->shape().size()) best = variable;
      }
      if (best) return best;
    }
  }
  return std::nullopt;
}

bool is_longitude(const NetcdfVariable& variable) {
  return is_angle(variable, "longitude", {"degrees_east", "degree_east", "degrees_e", "degree_e"},
                  {"lon", "longitude", "lon_rho"});
}

bool is_latitude(const NetcdfVariable& variable) {
  return is_angle(variable, "latitude", {"degrees_north", "degree_north", "degrees_n", "degree_n"},
                  {"lat", "latitude", "lat_rho"});
}

Array::Array(const NetcdfFile& file, NetcdfVariable variable) : variable_(std::move(variable)) {
  const std::vector<std::string> dimensions = variable_.dimensions();
  const std::vector<std::size_t> shape = variable_.shape();
  // From the last, since a grid that does not name its axes has column last and row before it.
  for (int position = static_cast<int>(dimensions.size()) - 1; position >= 0; --position) {
    const std::string& name = dimensions[position];
    const auto coordinate = coordinate_of(file, name);
    auto direction = coordinate ? direction_of(*coordinate) : std::nullopt;
    if (!direction) direction = direction_by_name(name);
    if (!direction && shape[position] == 1) continue;
    if (!direction) direction = positions_[kColumn] < 0 ? kColumn : kRow;
    if (positions_[*direction] >= 0 || shape[position] == 0 ||
        shape[position] > kLongestDimension) {
      throw FileError(file.path(),
                      "{} has a dimension {} of length {}, which is not usable as "
                      "time, depth or one of two horizontal axes",
                      variable_.name(), name, shape[position]);
    }
    positions_[*direction] = position;
    sizes_[*direction] = static_cast<int>(shape[position]);
    names_[*direction] = name;
    coordinates_[*direction] = coordinate;
  }
}

std::vector<double> Array::read(Indices indices) const {
  const std::size_t rank = variable_.shape().size();
  NetcdfBlock block{std::vector<std::size_t>(rank, 0), std::vector<std::size_t>(rank, 1)};
  for (const Direction direction : {kTime, kDepth, kRow, kColumn}) {
    for (int& index : indices[direction]) index = std::clamp(index, 0, sizes_[direction] - 1);
    const auto [least, most] = std::ranges::minmax(indices[direction]);
    for (int& index : indices[direction]) index -= least;
    if (positions_[direction] < 0) continue;
    block.start[positions_[direction]] = least;
    block.count[positions_[direction]] = most - least + 1;
  }
  const std::vector<double> stored = variable_.read(block);
  std::array<std::size_t, 4> strides{};
  for (const Direction direction : {kTime, kDepth, kRow, kColumn}) {
    strides[direction] = std::accumulate(block.count.begin() + positions_[direction] + 1,
                                         block.count.end(), std::size_t{1}, std::multiplies());
  }
  std::vector<double> values;
  values.reserve(indices[kDepth].size() * indices[kRow].size() * indices[kColumn].size());
  for (const int time : indices[kTime]) {
    for (const int level : indices[kDepth]) {
      for (const int row : indices[kRow]) {
        const double* line =
            &stored[time * strides[kTime] + level * strides[kDepth] + row * strides[kRow]];
        for (const int column : indices[kColumn]) values.push_back(line[column * strides[kColumn]]);
      }
    }
  }
  return values;
}

std::vector<int> first_indices(int count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

std::vector<int> make_ascending(std::vector<double>& values) {
  std::vector<int> indices = first_indices(static_cast<int>(values.size()));
  if (values.front() > values.back()) {
    std::ranges::reverse(values);
    std::ranges::reverse(indices);
  }
  return indices;
}

double length_unit(const NetcdfVariable& variable) {
  return unit_or_throw(variable, metres_in(variable.text("units")), "m");
}

double speed_unit(const NetcdfVariable& variable) {
  return unit_or_throw(variable, metres_per_second_in(variable.text("units")), "m s-1");
}

}  // namespace fulmar::cf
