#pragma once

#include "fulmar/jobs/job.h"

namespace fulmar {

// How every door runs a job. It waits its turn at a dataset, and a failure of the system, such as a
// full disk, becomes an Error that names the user's own file.
void perform(Job& job, Progress& progress, JobOutput& output);

}  // namespace fulmar
