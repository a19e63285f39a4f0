#include "fulmar/formats/ocean_model.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/angles.h"
#include "fulmar/formats/cf/land.h"
#include "fulmar/formats/cf/plane.h"
#include "fulmar/formats/cf/terrain.h"

namespace fulmar {
namespace {

using cf::Array;
using cf::kColumn;
using cf::kDepth;
using cf::kRow;
using cf::kTime;

enum class Bearing { kGeographic, kAlongGrid, kUnstated };

struct Velocities {
  Array u, v;
  Bearing bearing;
};

Velocities find_velocities(const NetcdfFile& file) {
  const auto pair = [&](Bearing bearing, const std::optional<NetcdfVariable>& u,
                        const std::optional<NetcdfVariable>& v) -> std::optional<Velocities> {
    if (!u || !v) return std::nullopt;
    return Velocities{Array(file, *u), Array(file, *v), bearing};
  };
  const auto named = [&](cf::Names standard_names, cf::Names names = {}) {
    return cf::find_variable(file, standard_names, names);
  };
  std::optional<Velocities> best;
  for (auto& found :
       {pair(Bearing::kGeographic,
             named({"eastward_sea_water_velocity", "baroclinic_eastward_sea_water_velocity",
                    "surface_eastward_sea_water_velocity"},
                   {"u_eastward"}),
             named({"northward_sea_water_velocity", "baroclinic_northward_sea_water_velocity",
                    "surface_northward_sea_water_velocity"},
                   {"v_northward"})),
        pair(
            Bearing::kAlongGrid,
            named({"x_sea_water_velocity", "sea_water_x_velocity", "surface_sea_water_x_velocity"}),
            named(
                {"y_sea_water_velocity", "sea_water_y_velocity", "surface_sea_water_y_velocity"})),
        pair(Bearing::kUnstated, named({}, {"u", "uo", "water_u"}),
             named({}, {"v", "vo", "water_v"}))}) {
    if (found && (!best || found->u.size(kDepth) > best->u.size(kDepth))) best = found;
  }
  if (best) return *best;
  throw Error(
      "it holds no current: no two variables have the standard names eastward_ and "
      "northward_sea_water_velocity, or x_ and y_sea_water_velocity (a barotropic velocity is a "
      "depth mean, not the current)");
}

// ROMS keeps u and v on the sides of its cells, and the grid is that of their middles.
Array nodes_of(const NetcdfFile& file, const Velocities& velocities) {
  if (velocities.u.shares_plane(velocities.v)) return velocities.u;
  if (const auto middles = file.find("lon_rho")) return {file, *middles};
  throw Error(
      "{} and {} lie on different grids, and of staggered grids only that of ROMS, with "
      "lon_rho and lat_rho, can be read",
      velocities.u.variable().name(), velocities.v.variable().name());
}

// Of each value and the one `stride` further on, within runs of `count + 1`. A missing one is a
// wall, through which nothing flows.
std::vector<double> midpoints(const std::vector<double>& sides, std::size_t stride,
                              std::size_t count) {
  std::vector<double> middles;
  middles.reserve(sides.size());
  for (std::size_t run = 0; run < sides.size(); run += stride * (count + 1)) {
    for (std::size_t node = run; node < run + stride * count; ++node) {
      const double near = sides[node];
      const double far = sides[node + stride];
      middles.push_back((std::isnan(near) ? far : std::isnan(far) ? near : near + far) / 2);
    }
  }
  return middles;
}

class OceanModel : public CurrentField {
 public:
  OceanModel(const NetcdfFile& file, bool vertical_velocity, Progress& progress)
      : velocities_(find_velocities(file)),
        nodes_(nodes_of(file, velocities_)),
        plane_(cf::read_plane(file, nodes_, progress)),
        terrain_(cf::TerrainLevels::find(file, velocities_.u)) {
    const auto& [u, v, bearing] = velocities_;
    if (u.size(kTime) != v.size(kTime) || u.size(kDepth) != v.size(kDepth)) {
      throw Error("{} and {} differ in their times or levels", u.variable().name(),
                  v.variable().name());
    }
    for (const Array* component : {&u, &v}) (void)cf::speed_unit(component->variable());
    grid = plane_.grid;
    read_times();
    read_depths();
    read_bearing(file);
    land_.emplace(file, nodes_, u, v, levels_.front());
    seabed_ = on_nodes(
        file,
        cf::find_variable(file, {"sea_floor_depth_below_sea_level", "sea_floor_depth_below_geoid",
                                 "sea_floor_depth", "sea_floor_depth_below_mean_sea_level",
                                 "sea_floor_depth_below_sea_surface"}));
    if (vertical_velocity && u.size(kDepth) > 1) find_upward(file, progress);
  }

  [[nodiscard]] FieldValues read(int time_index, const FieldBlock& block) override {
    const auto part = [](const std::vector<int>& all, int first, int count) {
      return std::vector(all.begin() + first, all.begin() + first + count);
    };
    const Array::Indices columns{{{times_[time_index]},
                                  {0},
                                  part(plane_.rows, block.first_row, block.rows),
                                  part(plane_.columns, block.first_column, block.columns)}};
    Array::Indices nodes = columns;
    nodes[kDepth] = terrain_ ? levels_ : part(levels_, 0, block.levels);

    FieldValues values{read_speeds(velocities_.u, nodes), read_speeds(velocities_.v, nodes)};
    if (upward_) values.down = read_speeds(*upward_, nodes);
    for (double& speed : values.down) speed = -speed;
    if (terrain_) {
      const cf::TerrainLevels::Water water = terrain_->water(columns);
      for (auto* component : {&values.u, &values.v, &values.down}) {
        if (component->empty()) continue;
        *component = cf::TerrainLevels::to_fixed(*component, water, depths_m, block.levels);
      }
      values.seabed_m = water.seabed_m;
    } else if (seabed_) {
      values.seabed_m = seabed_->read(columns);
      // Some files give the seabed's height. Land is told by the velocities and the mask.
      const double unit_m = cf::length_unit(seabed_->variable());
      for (double& depth_m : values.seabed_m)
        depth_m = depth_m == 0 ? NAN : std::abs(depth_m) * unit_m;
    }
    if (angle_) rotate(values, angle_->read(columns));
    mark_land(values, columns);
    return values;
  }

 private:
  [[nodiscard]] std::optional<Array> on_nodes(const NetcdfFile& file,
                                              const std::optional<NetcdfVariable>& variable) const {
    if (!variable) return std::nullopt;
    Array array(file, *variable);
    return array.shares_plane(nodes_) ? std::optional(array) : std::nullopt;
  }

  void read_times() {
    const auto& coordinate = velocities_.u.coordinate(kTime);
    if (!coordinate && velocities_.u.size(kTime) > 1) throw Error("its times have no variable");
    if (!coordinate) return;
    std::vector<double> values = coordinate->read_times();
    times_ = cf::make_ascending(values);
    times = cf::axis_of(*coordinate, values);
    if (std::max(-times.front(), times.back()) > 1e11) throw Error("its times are not real dates");
  }

  void read_depths() {
    const auto& coordinate = velocities_.u.coordinate(kDepth);
    if (terrain_) {
      levels_ = terrain_->order();
      depths_m = terrain_->fixed_depths_m({{{0}, {0}, plane_.rows, plane_.columns}});
    } else if (velocities_.u.size(kDepth) > 1) {
      if (!coordinate) throw Error("its levels have no variable");
      std::vector<double> values = coordinate->read();
      const auto [least, most] = std::ranges::minmax(values);
      const bool up = cf::is_one_of(coordinate->text("positive"), {"up"});
      if (up && least >= 0)
        throw Error("{} points up, and no level is under water", coordinate->name());
      const double to_depth_m = cf::length_unit(*coordinate) * (up || most <= 0 ? -1 : 1);
      for (double& value : values) value *= to_depth_m;
      levels_ = cf::make_ascending(values);
      depths_m = cf::axis_of(*coordinate, values);
    }
  }

  void read_bearing(const NetcdfFile& file) {
    if (velocities_.bearing == Bearing::kGeographic || grid->is_lon_lat) return;
    const bool is_roms = file.find("lon_rho").has_value();
    if (velocities_.bearing == Bearing::kUnstated && !is_roms) {
      throw Error("{} has no standard_name to say whether it points east or along the grid",
                  velocities_.u.variable().name());
    }
    if (is_roms) angle_ = on_nodes(file, file.find("angle"));
    along_grid = !angle_;
  }

  void find_upward(const NetcdfFile& file, Progress& progress) {
    const auto variable = cf::find_variable(file, {"upward_sea_water_velocity"}, {"w"});
    if (!variable || (variable->text("standard_name").empty() && !terrain_)) return;
    upward_ = on_nodes(file, variable);
    const Array& u = velocities_.u;
    if (upward_ && (upward_->dimension(kDepth) == u.dimension(kDepth) ||
                    (terrain_ && upward_->size(kDepth) == u.size(kDepth) + 1))) {
      return;
    }
    upward_.reset();
    progress.warn(fmt::format("{}: {} lies on other nodes than {}, and is not used",
                              file.path().string(), variable->name(), u.variable().name()));
  }

  // In m/s at the nodes. On a staggered grid, side i lies after node i; but level i lies below it.
  [[nodiscard]] std::vector<double> read_speeds(const Array& array, Array::Indices indices) const {
    const bool across_x = &array == &velocities_.u && !array.shares_plane(nodes_);
    const bool across_y = &array == &velocities_.v && !array.shares_plane(nodes_);
    const bool across_z = array.size(kDepth) != velocities_.u.size(kDepth);
    std::vector<double> values;
    if (across_x || across_y || across_z) {
      const std::size_t columns = indices[kColumn].size();
      const std::size_t stride = across_x ? 1 : across_y ? columns : columns * indices[kRow].size();
      std::vector<int>& sides = indices[across_x ? kColumn : across_y ? kRow : kDepth];
      const std::size_t count = sides.size();
      const bool ascends = sides.front() <= sides.back();
      const int extra = across_z ? std::ranges::max(sides) + 1 : std::ranges::min(sides) - 1;
      sides.insert(ascends != across_z ? sides.begin() : sides.end(), extra);
      values = midpoints(array.read(indices), stride, count);
    } else {
      values = array.read(indices);
    }
    const double unit = cf::speed_unit(array.variable());
    for (double& value : values) value *= unit;
    return values;
  }

  void rotate(FieldValues& values, const std::vector<double>& angles) const {
    const bool degrees = angle_->variable().text("units").starts_with("deg");
    for (std::size_t column = 0; column < angles.size(); ++column) {
      const double angle = angles[column] * (degrees ? kDegree : 1);
      const double cosine = std::cos(angle);
      const double sine = std::sin(angle);
      for (std::size_t node = column; node < values.u.size(); node += angles.size()) {
        if (std::isnan(values.u[node]) && std::isnan(values.v[node])) continue;
        const double u = std::isnan(values.u[node]) ? 0 : values.u[node];
        const double v = std::isnan(values.v[node]) ? 0 : values.v[node];
        values.u[node] = u * cosine - v * sine;
        values.v[node] = u * sine + v * cosine;
      }
    }
  }

  void mark_land(FieldValues& values, const Array::Indices& columns) const {
    std::size_t node = 0;
    for (const int row : columns[kRow]) {
      for (const int column : columns[kColumn]) {
        if (land_->at(row, column)) values.u[node] = values.v[node] = NAN;
        ++node;
      }
    }
    for (; land_->is_zeros() && node < values.u.size(); ++node) {
      if (values.u[node] == 0 && values.v[node] == 0) values.u[node] = values.v[node] = NAN;
    }
  }

  Velocities velocities_;
  Array nodes_;
  cf::Plane plane_;
  std::optional<cf::TerrainLevels> terrain_;
  std::optional<cf::Land> land_;
  std::optional<Array> upward_, seabed_, angle_;
  std::vector<int> times_{0};  // The file's index of each, like the levels.
  std::vector<int> levels_{0};
};

}  // namespace

std::unique_ptr<CurrentField> open_ocean_model(const Path& file, bool vertical_velocity,
                                               Progress& progress) {
  const NetcdfFile opened = NetcdfFile::open(file);
  try {
    return std::make_unique<OceanModel>(opened, vertical_velocity, progress);
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
}

}  // namespace fulmar
