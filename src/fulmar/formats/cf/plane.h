#pragma once

#include "fulmar/core/progress.h"
#include "fulmar/formats/cf/layout.h"
#include "fulmar/ocean/grid.h"

namespace fulmar::cf {

// A model's horizontal grid, and the file's index for each of its rows and columns.
struct Plane {
  std::shared_ptr<Grid> grid;
  std::vector<int> rows;
  std::vector<int> columns;
};

// The grid that `array` lies on. A projection is checked against the file's own latitudes and
// longitudes, and if they disagree those are trusted. Throws Error.
[[nodiscard]] Plane read_plane(const NetcdfFile& file, const Array& array, Progress& progress);

// The axis of these values. Throws Error, naming the variable.
[[nodiscard]] Axis axis_of(const NetcdfVariable& variable, std::vector<double> values);

}  // namespace fulmar::cf
