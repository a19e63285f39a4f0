#pragma once

#include <vector>

#include "fulmar/planning/area.h"

namespace fulmar {

// The ends of evenly spaced lanes over the area, in the order of travel, beginning near `start`.
// Lanes follow the outline's longest side, at most `spacing_m` apart, and break at keep-out zones.
// Each later `pass` runs between the lanes of those before. Empty if the area has no safe water.
[[nodiscard]] std::vector<LocalPoint> lawnmower(const Area& area, double spacing_m,
                                                LocalPoint start, int pass = 0);

[[nodiscard]] double surface_m2(const LocalPolygon& polygon);

}  // namespace fulmar
