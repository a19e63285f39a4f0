#pragma once

// Slides and plates as samples of a dataset.

#include "fulmar/jobs/frame_pipeline.h"
#include "fulmar/jobs/process/sources.h"

namespace fulmar {

// Throws FileError if the dataset has these images under another preset: they would count twice.
void refuse_other_preset(const Dataset& dataset, const FrameSource& source,
                         const AnalysisOptions& analysis);

// Stores a slide's sample with its facts. Images that an earlier run filed under another slide move
// to this one. Within the caller's Transaction.
void save_slide(Dataset& dataset, const FrameSource& slide, SampleRecord& sample);

// Sets the volume of each stored image, where that is given and does not follow from its area.
void set_given_volumes(Dataset& dataset, const FrameSource& slide, const SampleRecord& sample);

}  // namespace fulmar
