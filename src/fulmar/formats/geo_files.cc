#include "fulmar/formats/geo_files.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

#include "fulmar/core/error.h"
#include "fulmar/core/version.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

// The cell of a row under that name, or an empty one.
Cell cell_of(const PlaceTable& table, const std::vector<Cell>& row, std::string_view column) {
  const auto found = std::ranges::find(table.columns, column);
  return found == table.columns.end() ? Cell() : row[found - table.columns.begin()];
}

void write_geojson(std::ostream& stream, const PlaceTable& table) {
  const auto feature = [](const char* type, const Json& coordinates, const Json& properties) {
    return Json{{"type", "Feature"},
                {"geometry", {{"type", type}, {"coordinates", coordinates}}},
                {"properties", properties}};
  };
  Json line = Json::array();
  Json features = Json::array();
  for (const std::vector<Cell>& row : table.rows) {
    Json properties;
    for (std::size_t index = 0; index < row.size(); ++index) {
      properties[table.columns[index]] = Json::parse(row[index].json());
    }
    line.push_back({properties.at("longitude"), properties.at("latitude")});
    features.push_back(feature("Point", line.back(), properties));
  }
  if (table.is_route && line.size() > 1) {
    features.insert(features.begin(), feature("LineString", line, {{"name", "route"}}));
  }
  stream << Json{{"type", "FeatureCollection"}, {"features", features}} << '\n';
}

void write_gpx(std::ostream& stream, const PlaceTable& table) {
  pugi::xml_document document;
  pugi::xml_node gpx = document.append_child("gpx");
  gpx.append_attribute("version") = "1.1";
  gpx.append_attribute("creator") = fmt::format("fulmar {}", version());
  gpx.append_attribute("xmlns") = "http://www.topografix.com/GPX/1/1";
  pugi::xml_node parent = table.is_route ? gpx.append_child("rte") : gpx;
  for (const std::vector<Cell>& row : table.rows) {
    const auto text = [&](std::string_view column) { return cell_of(table, row, column).text(); };
    const auto number = [&](std::string_view column) {
      return std::get<double>(cell_of(table, row, column).value);
    };
    pugi::xml_node point = parent.append_child(table.is_route ? "rtept" : "wpt");
    point.append_attribute("lat") = fmt::format("{:.7f}", number("latitude"));
    point.append_attribute("lon") = fmt::format("{:.7f}", number("longitude"));
    point.append_child("ele").text() = fmt::format("{:.2f}", 0.0 - number("depth_m"));
    point.append_child("time").text() = text("time");
    point.append_child("name").text() = fmt::format("{} {}", row[1].text(), row[0].text());
  }
  document.save(stream, "  ");
}

void add_polygons(const Json& geometry, std::vector<Json>& polygons) {
  if (geometry.is_null()) return;
  const std::string type = geometry.at("type");
  if (type == "Polygon") {
    polygons.push_back(geometry.at("coordinates"));
  } else if (type == "MultiPolygon") {
    std::ranges::copy(geometry.at("coordinates"), std::back_inserter(polygons));
  } else if (type == "Feature") {
    add_polygons(geometry.at("geometry"), polygons);
  } else if (type == "FeatureCollection" || type == "GeometryCollection") {
    for (const Json& part : geometry.at(type == "FeatureCollection" ? "features" : "geometries")) {
      add_polygons(part, polygons);
    }
  } else if (type != "Point") {  // A line may have been meant as a border: it is not passed over.
    throw Error("it has a {}, and zones have to be polygons", type);
  }
}

}  // namespace

void PlaceTable::write_to(TableSink& sink) const {
  sink.columns(columns);
  for (const std::vector<Cell>& row : rows) sink.row(row);
}

bool is_place_file(const Path& file) {
  const std::string extension = extension_of(file);
  return extension == ".csv" || extension == ".geojson" || extension == ".gpx";
}

void write_places(const Path& file, std::string_view extension, const PlaceTable& table) {
  std::ostringstream stream;
  if (extension == ".geojson") {
    write_geojson(stream, table);
  } else if (extension == ".gpx") {
    write_gpx(stream, table);
  } else {
    CsvWriter writer(stream);
    table.write_to(writer);
  }
  write_file(file, stream.view());
}

Zones parse_zones(std::string_view geojson) {
  const auto refuse_nesting = [](int depth, Json::parse_event_t, Json&) {
    if (depth > 32) throw Error("it is nested more than 32 deep");
    return true;
  };
  Zones zones;
  try {
    std::vector<Json> polygons;
    add_polygons(Json::parse(geojson, refuse_nesting), polygons);
    for (const Json& rings : polygons) {
      for (const Json& ring : rings) {
        auto& corners = zones.area.empty() ? zones.area : zones.keep_out.emplace_back();
        for (const Json& corner : ring) corners.push_back({corner.at(1), corner.at(0)});
        if (corners.empty()) throw Error("it has a polygon with no corners");
      }
    }
  } catch (const Json::exception& error) {
    throw Error("it is not valid GeoJSON: {}", error.what());
  }
  if (zones.area.empty()) throw Error("it has no polygon");
  return zones;
}

}  // namespace fulmar
