#include "fulmar/formats/cf/projection.h"

#include <fmt/format.h>
#include <proj.h>

#include <map>

#include "fulmar/core/angles.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/cf/layout.h"
#include "fulmar/formats/on_demand.h"

#define PROJ(function) FULMAR_ON_DEMAND("proj", proj_##function)

namespace fulmar::cf {
namespace {

using Parameters = std::map<std::string, std::string>;

// Only what shapes the projection: no other units, and nothing that makes PROJ open a file.
Parameters from_proj_string(const NetcdfVariable& mapping) {
  Parameters parameters;
  for (const char* attribute : {"proj4", "proj4_string", "proj4text", "proj_string"}) {
    const std::string text = mapping.text(attribute);
    for (const std::string_view word : split(text, ' ')) {
      if (!word.starts_with('+')) continue;
      const auto parts = split(word.substr(1), '=');
      if (is_one_of(parts[0], {"proj", "lat_0", "lon_0", "lat_ts", "lat_1", "lat_2", "k",
                               "k_0",  "x_0",   "y_0",   "r",      "a",     "b",     "e",
                               "es",   "f",     "rf",    "ellps",  "zone",  "south"})) {
        parameters.emplace(parts[0], parts.size() > 1 ? parts[1] : "");
      }
    }
  }
  return parameters;
}

Parameters from_attributes(const NetcdfVariable& mapping, double unit_m) {
  const std::map<std::string, std::string> projections{{"polar_stereographic", "stere"},
                                                       {"stereographic", "stere"},
                                                       {"lambert_conformal_conic", "lcc"},
                                                       {"lambert_azimuthal_equal_area", "laea"},
                                                       {"albers_conical_equal_area", "aea"},
                                                       {"azimuthal_equidistant", "aeqd"},
                                                       {"mercator", "merc"},
                                                       {"transverse_mercator", "tmerc"}};
  const auto projection = projections.find(mapping.text("grid_mapping_name"));
  if (projection == projections.end()) return {};
  Parameters parameters{{"proj", projection->second}};
  const auto take = [&](const char* key, const char* attribute, double factor = 1) {
    const auto value = mapping.number(attribute);
    if (value && *value != 0) parameters.emplace(key, fmt::format("{}", *value * factor));
    return value.has_value();
  };
  take("lon_0", "straight_vertical_longitude_from_pole") ||
      take("lon_0", "longitude_of_central_meridian") ||
      take("lon_0", "longitude_of_projection_origin");
  take("lat_0", "latitude_of_projection_origin");
  take("x_0", "false_easting", unit_m);
  take("y_0", "false_northing", unit_m);
  const std::vector<double> parallels = mapping.numbers("standard_parallel");
  if (parallels.empty()) {
    take("k_0", "scale_factor_at_projection_origin");
    take("k_0", "scale_factor_at_central_meridian");
  } else if (is_one_of(projection->second, {"lcc", "aea"})) {
    parameters["lat_1"] = fmt::format("{}", parallels.front());
    parameters["lat_2"] = fmt::format("{}", parallels.back());
  } else {
    take("lat_ts", "standard_parallel");
  }
  if (!take("R", "earth_radius") && take("a", "semi_major_axis")) {
    take("b", "semi_minor_axis") || take("rf", "inverse_flattening");
  }
  return parameters;
}

std::optional<double> sphere_radius_m(const Parameters& parameters) {
  const auto number = [&](const char* key) {
    return parameters.contains(key) ? parse_number(parameters.at(key)) : std::nullopt;
  };
  if (number("R")) return number("R");
  const bool flattened = parameters.contains("ellps") ||
                         (number("b") && number("b") != number("a")) || number("rf") > 0 ||
                         number("f") > 0 || number("e") > 0 || number("es") > 0;
  return flattened ? std::nullopt : number("a");
}

}  // namespace

std::optional<Projection> read_projection(const NetcdfVariable& mapping, double unit_m) {
  Parameters parameters = from_proj_string(mapping);
  if (!parameters.contains("proj")) parameters = from_attributes(mapping, unit_m);
  if (parameters.empty()) return std::nullopt;
  std::string definition;
  for (const auto& [key, value] : parameters) {
    definition += fmt::format("+{}{}{} ", key, value.empty() ? "" : "=", value);
  }
  const std::shared_ptr<PJ_CONTEXT> context(PROJ(context_create)(), PROJ(context_destroy));
  PROJ(log_level)(context.get(), PJ_LOG_NONE);
  const std::shared_ptr<PJ> made(PROJ(create)(context.get(), definition.c_str()),
                                 [context](PJ* used) { PROJ(destroy)(used); });
  if (!made || PROJ(angular_output)(made.get(), PJ_FWD) != 0) return std::nullopt;
  return Projection{
      [made](GeoPoint place) {
        const PJ_COORD point = PROJ(trans)(
            made.get(), PJ_FWD, {{place.longitude * kDegree, place.latitude * kDegree, 0, 0}});
        return GridPoint{point.xy.x, point.xy.y};
      },
      [made](GridPoint point) {
        const PJ_COORD place = PROJ(trans)(made.get(), PJ_INV, {{point.x, point.y, 0, 0}});
        return GeoPoint{place.lp.phi / kDegree, place.lp.lam / kDegree};
      },
      sphere_radius_m(parameters)};
}

}  // namespace fulmar::cf
