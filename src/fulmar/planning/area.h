#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fulmar/mapping/plane.h"

namespace fulmar {

using LocalPolygon = std::vector<LocalPoint>;

// From latitude, longitude, latitude, ... Both throw UsageError, naming `name` and the cause.
[[nodiscard]] std::vector<GeoPoint> to_corners(std::span<const double> numbers,
                                               std::string_view name);
// The first corner may be repeated at the end. Sides may neither cross nor touch.
[[nodiscard]] LocalPolygon to_polygon(std::span<const GeoPoint> corners, const LocalFrame& frame,
                                      std::string_view name);

// The water inside some polygons and outside others. A point is safe when it keeps a margin from
// every side. Routes bend round obstacles on a graph of safe points that can see each other.
class Area {
 public:
  // Throws UsageError for more corners than can be routed round in time.
  Area(std::vector<LocalPolygon> within, std::vector<LocalPolygon> keep_out, double margin_m);

  // The same, but also inside `polygon`.
  [[nodiscard]] Area narrowed(const LocalPolygon& polygon) const;

  // The distance to the nearest side. Negative where the vehicle may not be.
  [[nodiscard]] double clearance_m(LocalPoint point) const;
  [[nodiscard]] bool is_safe(LocalPoint point) const { return clearance_m(point) >= margin_m_; }

  // True if the straight way keeps the margin, or at least comes no closer than where it starts.
  [[nodiscard]] bool is_clear(LocalPoint from, LocalPoint to) const;

  // A safe point close by that is not behind a side. Empty in a gap that is too narrow.
  [[nodiscard]] std::optional<LocalPoint> nearest_safe(LocalPoint point) const;

  // The shortest clear way to a safe point, which is its last. Empty if there is none.
  [[nodiscard]] std::vector<LocalPoint> route(LocalPoint from, LocalPoint to) const;

  [[nodiscard]] double margin_m() const { return margin_m_; }
  [[nodiscard]] const LocalPolygon& outline() const { return within_.back(); }
  [[nodiscard]] LocalPoint south_west() const { return south_west_; }
  [[nodiscard]] LocalPoint north_east() const { return north_east_; }

 private:
  [[nodiscard]] bool keeps_away(LocalPoint from, LocalPoint to, double distance_m) const;

  std::vector<LocalPolygon> within_;
  std::vector<LocalPolygon> keep_out_;
  double margin_m_;
  std::vector<std::pair<LocalPoint, LocalPoint>> sides_;
  LocalPoint south_west_, north_east_;
  std::vector<LocalPoint> nodes_;
  std::vector<std::vector<int>> seen_from_;
};

[[nodiscard]] double distance_to_segment_m(LocalPoint point, LocalPoint from, LocalPoint to);

}  // namespace fulmar
