#include "fulmar/geometry/shape.h"

namespace fulmar {

void ShapeMoments::add(const PixelRun& run) {
  const double length = run.end - run.begin;
  add((run.begin + run.end - 1) / 2.0, run.y, length);
  xx_ += length * (length * length - 1) / 12;  // The run's own spread about its middle.
}

Shape ShapeMoments::shape() const {
  if (area_ <= 0) return {};
  const double x = x_ / area_;
  const double y = y_ / area_;
  const double xx = xx_ / area_ - x * x;
  const double xy = xy_ / area_ - x * y;
  const double yy = yy_ / area_ - y * y;
  const double spread = std::hypot((xx - yy) / 2, xy);
  const auto axis = [](double variance) { return 4 * std::sqrt(std::max(variance, 0.0)); };
  return {.x_px = x,
          .y_px = y,
          .area_px = area_,
          .major_px = axis((xx + yy) / 2 + spread),
          .minor_px = axis((xx + yy) / 2 - spread),
          .angle_deg = std::atan2(2 * xy, xx - yy) * 90 / std::numbers::pi};
}

Shape shape_of(const Mask& mask) {
  ShapeMoments moments;
  for (const PixelRun& run : mask) moments.add(run);
  return moments.shape();
}

}  // namespace fulmar
