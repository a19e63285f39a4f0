#pragma once

#include <functional>

#include "fulmar/imaging/outline.h"

namespace fulmar {

// A clear animal stands out only in places, and would be counted many times. This joins regions
// that lie close together, by a gap that grows with their size. Two plump, solid regions are never
// joined: each is a whole object.
[[nodiscard]] std::vector<Mask> join_fragments(
    std::vector<Mask> regions, const std::function<const ContrastPatch&(cv::Rect)>& patch_of);

}  // namespace fulmar
