#pragma once

#include "fulmar/formats/frames/frame_list.h"
#include "fulmar/formats/still_facts.h"
#include "fulmar/store/sample_names.h"

namespace fulmar {

// The frames of one sample.
struct FrameSource {
  Path origin;  // The folder, or the video. Absolute.
  FrameList list;
  // For still images, of which one folder may hold many samples.
  std::string group;
  StillFacts facts;
};

// Each folder and each reel is a source. Loose frames are part of the folder that they lie in.
[[nodiscard]] std::vector<FrameSource> open_sources(const std::vector<Path>& inputs,
                                                    const FrameClock& clock, Progress& progress);

// The stored sample that came from the same place, or from the same first frame if the folder has
// been moved. Otherwise a new one, not stored yet, with a name that is free.
[[nodiscard]] SampleRecord sample_for(const Dataset& dataset, const FrameSource& source,
                                      std::string_view instrument = kCameraInstrument);

}  // namespace fulmar
