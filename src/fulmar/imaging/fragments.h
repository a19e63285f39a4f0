#pragma once

#include <functional>

#include "fulmar/geometry/mask.h"

namespace fulmar {

// A clear animal stands out only in places, and would be counted many times. This joins regions
// that lie close together, by a gap that grows with their size. Plump, solid regions of like
// strength are never joined: each is a whole object. `peak_of` gives a region's highest contrast,
// from 0 to 1.
[[nodiscard]] std::vector<Mask> join_fragments(std::vector<Mask> regions,
                                               const std::function<float(const Mask&)>& peak_of);

// The widest gap across which a piece with this box takes in a smaller one.
[[nodiscard]] int joining_reach_px(cv::Rect box);

// A piece this large and this dark is joined only to what it touches.
[[nodiscard]] bool is_whole_organism(double area_px, double contrast);

}  // namespace fulmar
