#include "fulmar/imaging/fragments.h"

namespace fulmar {

std::vector<Mask> join_fragments(
    std::vector<Mask> regions, const std::function<const ContrastPatch&(cv::Rect)>& /*patch_of*/) {
  return regions;
}

}  // namespace fulmar
