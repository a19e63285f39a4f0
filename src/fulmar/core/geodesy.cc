#include "fulmar/core/geodesy.h"

#include <GeographicLib/AzimuthalEquidistant.hpp>

namespace fulmar {

LocalPoint LocalFrame::to_local(GeoPoint point) const {
  LocalPoint local;
  GeographicLib::AzimuthalEquidistant().Forward(origin_.latitude, origin_.longitude, point.latitude,
                                                point.longitude, local.east_m, local.north_m);
  return local;
}

GeoPoint LocalFrame::to_geo(LocalPoint point) const {
  GeoPoint geo;
  GeographicLib::AzimuthalEquidistant().Reverse(origin_.latitude, origin_.longitude, point.east_m,
                                                point.north_m, geo.latitude, geo.longitude);
  return geo;
}

double distance_m(GeoPoint from, GeoPoint to) {
  double metres = 0;
  GeographicLib::Geodesic::WGS84().Inverse(from.latitude, from.longitude, to.latitude, to.longitude,
                                           metres);
  return metres;
}

}  // namespace fulmar
