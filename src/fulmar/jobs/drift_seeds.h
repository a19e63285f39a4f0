#pragma once

#include "fulmar/core/progress.h"
#include "fulmar/formats/particle_tables.h"
#include "fulmar/store/selection.h"

namespace fulmar {

// `count` particles, each at the place and time of an organism that was seen, and as dense as the
// concentration there. Water that the camera visited often gets no more for that: an organism is
// drawn in inverse proportion to the volume imaged in its box of 100 x 100 x 2 m.
[[nodiscard]] std::vector<ParticleStart> seed_from_dataset(const Path& dataset,
                                                           const ObjectFilter& filter, int count,
                                                           std::uint64_t seed, Progress& progress);

}  // namespace fulmar
