#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/core/geodesy.h"
#include "fulmar/core/table.h"

// Places and zones, in the files that chart plotters and GIS programs exchange.

namespace fulmar {

// A table whose first two columns number and name a place. It also has the columns time, latitude,
// longitude and depth_m.
struct PlaceTable {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
  bool is_route = false;  // The places are to be passed in this order.

  void write_to(TableSink& sink) const;
};

[[nodiscard]] bool is_place_file(const Path& file);  // By its extension: .csv, .geojson or .gpx.

// In the format of the file's extension. GeoJSON (RFC 7946) gets a Point for each row, with every
// column as a property, after a LineString if it is a route. GPX 1.1 gets a route or waypoints,
// with the depth as a negative elevation.
void write_places(const Path& file, std::string_view extension, const PlaceTable& table);

struct Zones {
  std::vector<GeoPoint> area;
  std::vector<std::vector<GeoPoint>> keep_out;
};

// From GeoJSON. The first polygon is the area; its holes and all other polygons are to be kept out
// of. Throws Error with the cause.
[[nodiscard]] Zones parse_zones(std::string_view geojson);

}  // namespace fulmar
