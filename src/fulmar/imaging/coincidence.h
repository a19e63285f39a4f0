#pragma once

#include "fulmar/imaging/segment.h"

namespace fulmar {

// Objects that meet in the picture are found as one. Each weight is therefore divided by the chance
// that the object misses all the larger ones, as particle counters correct for coincidence.
// A frame in which most would be hidden becomes overcrowded. The report is segment_frame's.
//
// The hidden objects' matter is in the clumps already. It returns the factor that takes the
// weighted area back to what was seen, for sums of volume.
double allow_for_coincidence(SegmentReport& report, double usable_px);

}  // namespace fulmar
