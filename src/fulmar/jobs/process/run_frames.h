#pragma once

#include "fulmar/jobs/process/frame_plan.h"

namespace fulmar {

struct PlannedFrames {
  FrameList& list;
  FramePlan plan;
};

// Takes a frame, and the place of its sample among those given.
using TakeFrame = std::function<void(std::size_t, AnalysedFrame)>;

// Analyses the frames that the plans need on `threads` threads, and hands them to `finished` one at
// a time and in order. A frame that cannot be read comes with the status "damaged". Stops early if
// cancelled.
void run_frames(std::span<const PlannedFrames> samples, const FrameAnalyser& analyser,
                std::optional<int> threads, Progress& progress, const TakeFrame& finished);

// One frame by itself, as `run_frames` would analyse it. `pixels` stays empty if it is damaged.
[[nodiscard]] AnalysedFrame analyse_one(FrameList& list, std::int64_t index,
                                        const FrameAnalyser& analyser, cv::Mat& pixels,
                                        Progress& progress);

}  // namespace fulmar
