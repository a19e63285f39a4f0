#pragma once

#include "fulmar/formats/netcdf.h"
#include "fulmar/ocean/grid.h"

namespace fulmar::cf {

// From a grid_mapping variable: its PROJ string, or else its CF attributes. The result is in
// metres; `unit_m` is the unit of the file's axes. Empty if the projection is not one that is
// known.
[[nodiscard]] std::optional<Projection> read_projection(const NetcdfVariable& mapping,
                                                        double unit_m);

}  // namespace fulmar::cf
