#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fulmar/store/dataset.h"

namespace fulmar {

// The labels of one dataset as a table shows them.
struct SurveyLabels {
  std::map<std::string, std::string, std::less<>> shown_as;  // Labels not wanted are absent.
  std::set<std::string> looked_for;  // Shown names that a model knows: none found is a true zero.
  std::set<std::string> found;       // Those of `wanted`, and the `level`, that it has.
};

// `wanted` labels take in the taxa below them; none means all. `level` is a rank such as "order",
// or a depth in the tree, where 1 is the top. A taxon with nothing above it at that level keeps its
// own name.
[[nodiscard]] SurveyLabels survey_labels(const Dataset& dataset,
                                         const std::vector<std::string>& wanted,
                                         const std::string& level);

}  // namespace fulmar
