#pragma once

// Where an object ends, to a fraction of a pixel.
//
// Blur spreads an edge evenly to both sides, so the true edge lies where the contrast has fallen to
// half of the object's own. "Its own" is the plateau that a pixel reaches by climbing uphill: a
// clear body is not cut down to its dark gut, and a faint antenna stays on a dark copepod.

#include <optional>

#include "fulmar/geometry/shape.h"

namespace fulmar {

// The surroundings of one object, reaching at least a pixel beyond it on every side. Contrast is 0
// on the background and positive on objects.
struct ContrastPatch {
  cv::Mat_<float> contrast;
  cv::Point origin;       // Of its first pixel, in the coordinates of masks.
  bool has_skirt = true;  // If not, everything under the threshold has been left at 0.
  float threshold = 0;    // Contrast above this is not noise.
};

struct Outline {
  Mask mask;  // With holes filled.
  Shape shape;
  float contrast = 0;  // Of its plateau.
};

// `region` is the object's pixels above the threshold. Gives several outlines where that joins
// solid objects by their blur alone, and none where nothing is left at half contrast.
[[nodiscard]] std::vector<Outline> trace_outlines(const ContrastPatch& patch, const Mask& region);

// The region as one object, whatever it falls into.
[[nodiscard]] std::optional<Outline> trace_outline(const ContrastPatch& patch, const Mask& region);

}  // namespace fulmar
