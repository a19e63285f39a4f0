#pragma once

#include "fulmar/imaging/segment.h"

namespace fulmar {

// Objects that meet in the picture are found as one. Each weight is therefore divided by the chance
// that the object misses all the larger ones, as particle counters correct for coincidence.
// A frame in which most would be hidden becomes overcrowded. The report is segment_frame's.
void allow_for_coincidence(SegmentReport& report, double usable_px);

}  // namespace fulmar
