#pragma once

#include <cmath>
#include <numbers>

#include "fulmar/geometry/mask.h"

namespace fulmar {

// An object's place and size in pixels.
struct Shape {
  double x_px = 0;  // The centroid. The centre of the first pixel is (0, 0).
  double y_px = 0;
  double area_px = 0;
  double major_px = 0;  // Full axes of the ellipse with the same second moments.
  double minor_px = 0;
  double angle_deg = 0;  // Of the major axis, from the x axis towards the y axis; -90 to 90.

  // The diameter of the circle with the same area.
  [[nodiscard]] double esd_px() const { return std::sqrt(4 * area_px / std::numbers::pi); }
};

// Adds up pixels, which may be partly covered, into a Shape.
class ShapeMoments {
 public:
  void add(double x, double y, double cover) {
    area_ += cover;
    x_ += cover * x;
    y_ += cover * y;
    xx_ += cover * x * x;
    xy_ += cover * x * y;
    yy_ += cover * y * y;
  }
  void add(const PixelRun& run);

  [[nodiscard]] Shape shape() const;

 private:
  double area_ = 0, x_ = 0, y_ = 0, xx_ = 0, xy_ = 0, yy_ = 0;
};

[[nodiscard]] Shape shape_of(const Mask& mask);

}  // namespace fulmar
