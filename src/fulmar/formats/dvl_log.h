#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fulmar/core/progress.h"
#include "fulmar/core/settings.h"
#include "fulmar/formats/pd0.h"
#include "fulmar/ocean/current_history.h"

namespace fulmar {

struct DvlLogOptions {
  Path nav;
  Pd0Screening screening;

  void declare(Settings& settings);
};

// What was read and what was left out, by name.
using DvlLogCounts = std::vector<std::pair<std::string, std::int64_t>>;

struct DvlLogReport {
  CurrentHistory history;
  DvlLogCounts counts;
};

// Reads any log of a DVL, knowing it by its content. Throws FileError if it leaves the current
// unknown.
[[nodiscard]] DvlLogReport read_dvl_log(const Path& file, const DvlLogOptions& options,
                                        Progress& progress);

}  // namespace fulmar
