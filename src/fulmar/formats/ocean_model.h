#pragma once

#include "fulmar/core/files.h"
#include "fulmar/core/progress.h"
#include "fulmar/ocean/current_field.h"

namespace fulmar {

// The currents in a CF or ROMS netCDF file. Throws FileError, now or while reading, for whatever it
// would otherwise have to guess: units, calendar, or which way the velocities point.
[[nodiscard]] std::unique_ptr<CurrentField> open_ocean_model(const Path& file,
                                                             bool vertical_velocity,
                                                             Progress& progress);

}  // namespace fulmar
