#pragma once

#include <span>
#include <vector>

#include "fulmar/store/records.h"

namespace fulmar {

// Clears a frame of its objects before new ones with these masks are stored. Objects that people
// have labelled are never deleted: each new object gets the id of the labelled one that it overlaps
// most, or 0, and those left over are retired until some later processing finds them again.
[[nodiscard]] std::vector<RowId> make_way_for_objects(Dataset& dataset, RowId frame_id,
                                                      std::span<const Mask* const> masks);

}  // namespace fulmar
