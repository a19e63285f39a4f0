#pragma once

#include "fulmar/jobs/process/frame_plan.h"

namespace fulmar {

// Analyses the frames that the plan needs on `threads` threads, and hands them to `finished` one at
// a time and in order. A frame that cannot be read comes with the status "damaged". Stops early if
// cancelled.
void run_frames(FrameList& list, const FramePlan& plan, const FrameAnalyser& analyser, int threads,
                Progress& progress, const std::function<void(AnalysedFrame)>& finished);

}  // namespace fulmar
