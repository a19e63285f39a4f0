#pragma once

// Connected parts and holes, worked out on runs so that the cost follows the outline's length.

#include "fulmar/geometry/mask.h"
#include "fulmar/geometry/shape.h"

namespace fulmar {

// Pixels are added in reading order.
inline void add_pixel(Mask& mask, int x, int y) {
  if (!mask.empty() && mask.back().y == y && mask.back().end == x) {
    ++mask.back().end;
  } else {
    mask.push_back({y, x, x + 1});
  }
}

// Groups numbered things. Each group is known by its lowest number.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count);

  [[nodiscard]] std::size_t root(std::size_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void join(std::size_t one, std::size_t other) {
    one = root(one);
    other = root(other);
    parents_[std::max(one, other)] = std::min(one, other);
  }

 private:
  std::vector<std::size_t> parents_;
};

struct RegionOptions {
  bool diagonals_connect = true;
  int min_area_px = 0;  // Smaller regions are dropped.
};

// In reading order of their first pixels.
[[nodiscard]] std::vector<Mask> connected_regions(const Mask& mask,
                                                  const RegionOptions& options = {});

[[nodiscard]] bool has_one_run_a_row(const Mask& mask);
[[nodiscard]] Mask fill_holes(Mask mask);

// Whether a shape is plump and fills its ellipse, as a disc, an egg or a droplet does.
[[nodiscard]] bool is_solid(const Shape& shape);

// Roughly how far a point lies outside a shape's ellipse, in pixels. Negative inside.
[[nodiscard]] double distance_outside(const Shape& shape, double x, double y);

[[nodiscard]] inline cv::Rect widened(cv::Rect box, int margin) {
  return box - cv::Point(margin, margin) + cv::Size(2 * margin, 2 * margin);
}

}  // namespace fulmar
