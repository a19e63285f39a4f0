#pragma once

// Still images in `process`: sorted into slides or plates, each a sample with its own calibration.

#include "fulmar/formats/still_facts.h"
#include "fulmar/jobs/frame_pipeline.h"
#include "fulmar/jobs/process/sources.h"

namespace fulmar {

struct SlideOptions {
  Path sheet;
  std::string name_pattern;
  std::string dilution;
  std::optional<double> volume_ml;
  std::optional<double> magnification;
  std::optional<double> camera_pixel_um;
  std::vector<std::string> objectives;
  Path empty_field;

  void declare(Settings& settings);
};

// Completes `analysis.still`, and gives the settings that were left open their values for stills.
// For frames, throws UsageError if a setting for stills was given.
void apply_preset(AnalysisOptions& analysis, const SlideOptions& options, Settings& settings);

// One source for each slide, magnification and dilution. A plate without a name is its image.
[[nodiscard]] std::vector<FrameSource> sort_into_slides(const std::vector<FrameSource>& folders,
                                                        const SlideOptions& options,
                                                        const AnalysisOptions& analysis,
                                                        const FrameClock& clock,
                                                        Progress& progress);

// A few images without times, which may well have been meant for a preset.
[[nodiscard]] bool looks_like_stills(const FrameSource& source);

}  // namespace fulmar
