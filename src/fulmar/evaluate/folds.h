#pragma once

// The folds of splits.h.

#include <optional>

#include "fulmar/evaluate/groups.h"

namespace fulmar {

struct FoldChoice {
  int number = 1;            // From 1.
  std::optional<int> count;  // Empty if each group is a fold.
};

// Of 2/5 or 2/groups. Throws UsageError.
[[nodiscard]] FoldChoice parse_fold(const std::string& text);

struct Folds {
  GroupKinds kinds;
  std::vector<ImageGroup> groups;
  std::vector<int> of_group;  // From 0.
};

// With no `count`, each group is a fold. Throws Error if there are too few groups.
[[nodiscard]] Folds make_folds(const ImageGrouper& grouper, const ItemList& among,
                               const std::string& group_by, std::optional<int> count);

}  // namespace fulmar
