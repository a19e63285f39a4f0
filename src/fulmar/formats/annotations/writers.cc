#include "fulmar/formats/annotations/writers.h"

#include <cmath>

namespace fulmar {

void count_losses(const Annotation& object, const Keeps& keeps, Losses& losses) {
  const auto count = [&](const char* what, bool has, bool kept) {
    if (has && !kept) ++losses[what];
  };
  count("outlines", !object.polygons.empty() || !object.mask.empty(), keeps.outlines);
  count("sets of keypoints", !object.keypoints.empty(), keeps.keypoints);
  count("scores", object.score.has_value(), keeps.scores);
  count("marks of a crowd", object.crowd, false);
  count("marks of difficulty", object.difficult, keeps.difficult);
  count("sets of further fields", !object.extra.empty(), keeps.extra);
}

double rounded(double pixels) { return std::round(pixels * 1000) / 1000; }

}  // namespace fulmar
