#pragma once

#include "fulmar/jobs/job.h"
#include "fulmar/jobs/onboard/options.h"

namespace fulmar {

// The one sample of a dataset that `onboard` made. Throws FileError if these options cannot go on
// with it.
[[nodiscard]] SampleRecord mission_sample(const Dataset& dataset, const OnboardOptions& options);

// The three things that `onboard` does.
void run_service(OnboardOptions& options, JobContext& context);
void run_check(OnboardOptions& options, JobContext& context);
void run_replay(const Path& file, JobContext& context);

}  // namespace fulmar
