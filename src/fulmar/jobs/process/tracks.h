#pragma once

#include "fulmar/store/dataset.h"

namespace fulmar {

// Links the stored objects of a sample's frames, from one position to another, to those before
// them. It also finds dirt that has landed on the window and is not yet part of the background:
// whatever stays within a pixel for `dirt_frames` is retired, from its first sighting on, unless a
// person has labelled it. Everything is read from the dataset, so a restart changes nothing.
void update_tracks(Dataset& dataset, RowId sample_id, std::int64_t first_position,
                   std::int64_t last_position, int dirt_frames);

}  // namespace fulmar
