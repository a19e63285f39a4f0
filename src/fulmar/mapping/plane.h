#pragma once

#include <cmath>

#include "fulmar/core/geodesy.h"
#include "fulmar/ocean/dvl.h"

// Arithmetic on points of the local plane.

namespace fulmar {

inline LocalPoint operator+(LocalPoint a, LocalPoint b) {
  return {a.east_m + b.east_m, a.north_m + b.north_m};
}
inline LocalPoint operator-(LocalPoint a, LocalPoint b) {
  return {a.east_m - b.east_m, a.north_m - b.north_m};
}
inline LocalPoint operator*(LocalPoint a, double factor) {
  return {a.east_m * factor, a.north_m * factor};
}
// How far a velocity carries in that time.
inline LocalPoint operator*(Velocity velocity, double seconds) {
  return {velocity.east_m_s * seconds, velocity.north_m_s * seconds};
}

inline double dot(LocalPoint a, LocalPoint b) {
  return a.east_m * b.east_m + a.north_m * b.north_m;
}
inline double cross(LocalPoint a, LocalPoint b) {
  return a.east_m * b.north_m - a.north_m * b.east_m;
}
inline double length(LocalPoint a) { return std::sqrt(dot(a, a)); }

// Radians, clockwise from north.
inline double bearing(LocalPoint a) { return std::atan2(a.east_m, a.north_m); }
inline LocalPoint towards(double bearing_rad, double distance_m) {
  return {distance_m * std::sin(bearing_rad), distance_m * std::cos(bearing_rad)};
}

inline double squared(double value) { return value * value; }

// For saving state.
template <class Archive>
void serialize(Archive& archive, LocalPoint& point) {
  archive(point.east_m, point.north_m);
}

}  // namespace fulmar
