#pragma once

namespace fulmar {

// Degrees on WGS 84.
struct GeoPoint {
  double latitude = 0;
  double longitude = 0;
};

struct LocalPoint {
  double east_m = 0;
  double north_m = 0;
};

// An azimuthal equidistant plane around an origin: distances and bearings from it are exact.
class LocalFrame {
 public:
  explicit LocalFrame(GeoPoint origin = {}) : origin_(origin) {}

  [[nodiscard]] GeoPoint origin() const { return origin_; }
  [[nodiscard]] LocalPoint to_local(GeoPoint point) const;
  [[nodiscard]] GeoPoint to_geo(LocalPoint point) const;

 private:
  GeoPoint origin_;
};

[[nodiscard]] double distance_m(GeoPoint from, GeoPoint to);

}  // namespace fulmar
