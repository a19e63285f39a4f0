#pragma once

#include <vector>

#include "fulmar/geometry/mask.h"

namespace fulmar {

// One closed ring, in pixels from the top-left corner of the first pixel.
using Polygon = std::vector<cv::Point2d>;

[[nodiscard]] Box bounds(const std::vector<Polygon>& polygons);

// The pixels of an image whose centres lie inside any ring, each ring by the even-odd rule.
[[nodiscard]] Mask fill_polygons(const std::vector<Polygon>& polygons, cv::Size image);

// The rings along the pixel edges of a mask's parts and of its holes.
[[nodiscard]] std::vector<Polygon> trace_outlines(const Mask& mask);

// One ring that visits all of them, over bridges of no width. Filling the joined outlines of a
// mask gives that mask back, holes included, so formats with one ring an object lose nothing.
[[nodiscard]] Polygon join_rings(const std::vector<Polygon>& rings);

}  // namespace fulmar
