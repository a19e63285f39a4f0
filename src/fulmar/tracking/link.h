#pragma once

#include <span>
#include <vector>

#include "fulmar/geometry/shape.h"

namespace fulmar {

// For each object of a frame, the index of the same individual in the frame before, or -1.
//
// Objects of like size are paired, nearest first, after any shift that the largest ones share has
// been taken off. The search reaches less far in a crowded frame, so that strangers are seldom
// paired. `area_px` is the area over which the objects are spread.
[[nodiscard]] std::vector<int> link_objects(std::span<const Shape> before,
                                            std::span<const Shape> after, double area_px);

}  // namespace fulmar
