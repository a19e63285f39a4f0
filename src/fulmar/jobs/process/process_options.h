#pragma once

// The settings that `process` and `preview` share.

#include "fulmar/core/shard.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/process/slides.h"
#include "fulmar/store/readings.h"

namespace fulmar {

struct ProcessOptions {
  std::vector<Path> inputs;
  Path out;
  Path config;
  AnalysisOptions analysis;
  SlideOptions slides;
  std::vector<Path> nav;
  GapLimits gaps;
  FrameClock clock;
  std::string start_time;
  ShardOption shard;
  std::optional<int> threads;

  void declare(Settings& settings);
};

// Completes the options from the files that hold settings, and lists the frames.
[[nodiscard]] std::vector<FrameSource> prepare_process(ProcessOptions& options,
                                                       JobContext& context);

}  // namespace fulmar
