#pragma once

#include <functional>
#include <optional>

#include "fulmar/core/settings.h"

namespace fulmar {

void declare_threads(Settings& settings, std::optional<int>& threads);

// TBB's loops within `work` get this many threads, or one for each core, ready for OpenCV.
void run_on_threads(std::optional<int> threads, const std::function<void()>& work);

}  // namespace fulmar
