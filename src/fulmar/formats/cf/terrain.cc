#include "fulmar/formats/cf/terrain.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>

#include "fulmar/core/error.h"

namespace fulmar::cf {
namespace {

// ROMS's names, unless the coordinate gives others as in "s: s_rho C: Cs_r".
std::map<std::string, std::string> formula_terms(const std::optional<NetcdfVariable>& coordinate) {
  std::map<std::string, std::string> terms{
      {"C:", "Cs_r"}, {"eta:", "zeta"}, {"depth:", "h"}, {"depth_c:", "hc"}};
  std::istringstream words(coordinate ? coordinate->text("formula_terms") : "");
  for (std::string term, name; words >> term >> name;) terms[term] = name;
  return terms;
}

// Some versions of ROMS keep these as attributes of the file.
std::vector<double> constant(const NetcdfFile& file, const std::string& name) {
  const auto variable = file.find(name);
  std::vector<double> values = variable ? variable->read() : file.numbers(name);
  if (values.empty() ||
      std::ranges::any_of(values, [](double value) { return std::isnan(value); })) {
    throw Error("its levels follow the terrain, but it lacks {} to place them", name);
  }
  return values;
}

}  // namespace

std::optional<TerrainLevels> TerrainLevels::find(const NetcdfFile& file, const Array& array) {
  const auto& coordinate = array.coordinate(kDepth);
  const std::string kind = coordinate ? coordinate->text("standard_name") : "";
  if (array.size(kDepth) == 1 ||
      (array.dimension(kDepth) != "s_rho" && !kind.starts_with("ocean_s"))) {
    return std::nullopt;
  }
  auto terms = formula_terms(coordinate);
  TerrainLevels levels(Array(file, file.at(terms["depth:"])));
  if (const auto surface = file.find(terms["eta:"])) levels.surface_.emplace(file, *surface);
  std::vector<double> s = coordinate ? coordinate->read() : constant(file, "sc_r");
  std::vector<double> stretching = s;
  if (kind != "ocean_sigma_coordinate") {
    stretching = constant(file, terms["C:"]);
    levels.critical_m_ = constant(file, terms["depth_c:"]).front();
    const bool named = is_one_of(kind, {"ocean_s_coordinate_g1", "ocean_s_coordinate_g2"});
    const double transform = named && !file.find("Vtransform")
                                 ? kind.back() - '0'
                                 : std::round(constant(file, "Vtransform").front());
    if (transform != 1 && transform != 2) throw Error("unknown Vtransform {}", transform);
    levels.transform_ = static_cast<int>(transform);
  }
  if (std::ssize(s) != array.size(kDepth) || stretching.size() != s.size()) {
    throw Error("{} does not have one value for each level", terms["C:"]);
  }
  levels.order_ = make_ascending(s);
  std::ranges::reverse(levels.order_);
  levels.s_.assign(s.rbegin(), s.rend());
  for (const int level : levels.order_) levels.stretching_.push_back(stretching[level]);
  return levels;
}

Axis TerrainLevels::fixed_depths_m(const Array::Indices& plane) const {
  double deepest_m = 1;
  for (const double depth_m : bottom_.read(plane)) {
    if (depth_m < 12000) deepest_m = std::max(deepest_m, depth_m);
  }
  const double finest_m = std::min(0.5, deepest_m / 100);
  std::vector<double> depths{0};
  while (depths.back() < deepest_m + 10) {
    depths.push_back(depths.back() + std::max(finest_m, depths.back() / 25));
  }
  return Axis(std::move(depths));
}

TerrainLevels::Water TerrainLevels::water(const Array::Indices& columns) const {
  Water water{bottom_.read(columns)};
  const std::size_t area = water.seabed_m.size();
  const std::vector<double> surface =
      surface_ ? surface_->read(columns) : std::vector<double>(area);
  water.level_m.resize(area * s_.size());
  for (std::size_t column = 0; column < area; ++column) {
    const double h = water.seabed_m[column];
    water.seabed_m[column] += std::isnan(surface[column]) ? 0 : surface[column];
    for (std::size_t level = 0; level < s_.size(); ++level) {
      const double share =
          transform_ == 1 ? (critical_m_ * s_[level] + (h - critical_m_) * stretching_[level]) / h
                          : (critical_m_ * s_[level] + h * stretching_[level]) / (critical_m_ + h);
      water.level_m[level * area + column] = -share * water.seabed_m[column];
    }
  }
  return water;
}

std::vector<double> TerrainLevels::to_fixed(const std::vector<double>& values, const Water& water,
                                            const Axis& depths_m, int levels) {
  const std::size_t area = water.seabed_m.size();
  std::vector<double> fixed(area * levels);
  for (std::size_t column = 0; column < area; ++column) {
    std::size_t above = column;
    for (int level = 0; level < levels; ++level) {
      const std::vector<double>& at_m = water.level_m;
      while (above + 2 * area < values.size() && at_m[above + area] < depths_m[level])
        above += area;
      const double share = (depths_m[level] - at_m[above]) / (at_m[above + area] - at_m[above]);
      fixed[level * area + column] =
          values[above] + std::clamp(share, 0.0, 1.0) * (values[above + area] - values[above]);
    }
  }
  return fixed;
}

}  // namespace fulmar::cf
