#include "fulmar/evaluate/folds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fulmar/core/text.h"

namespace fulmar {

FoldChoice parse_fold(const std::string& text) {
  const std::vector<std::string_view> parts = split(text, '/');
  const auto whole = [&](std::string_view part) {
    const double number = parse_number(part).value_or(0);
    if (number >= 1 && number <= 1e6 && number == std::floor(number))
      return static_cast<int>(number);
    throw UsageError("--fold {}: write it as 2/5, or as 2/groups", text);
  };
  FoldChoice choice{whole(parts.front())};
  if (parts.back() != "groups") choice.count = whole(parts.back());
  if (parts.size() != 2 || choice.count == 1)
    throw UsageError("--fold needs two folds or more: 1/2");
  return choice;
}

Folds make_folds(const ImageGrouper& grouper, const ItemList& among, const std::string& group_by,
                 std::optional<int> count) {
  const auto fills_the_folds = [&](const std::vector<ImageGroup>& groups) {
    return std::ssize(groups) >= count.value_or(2) &&
           std::ranges::all_of(groups, [&](const ImageGroup& group) {
             return group.members.size() <= (count ? 0.4 + 0.8 / *count : 0.9) * among.size();
           });
  };
  Folds folds{choose_kinds(grouper, among, group_by, [&](const GroupKinds& kinds) {
    return fills_the_folds(grouper.groups(among, kinds));
  })};
  if (!count && folds.kinds.empty()) {
    throw Error("no group can be left out: the images tell of no samples, times or places");
  }
  folds.groups = grouper.groups(among, folds.kinds);
  if (!fills_the_folds(folds.groups)) folds.groups = grouper.groups(among, folds.kinds, false);
  if (std::ssize(folds.groups) < count.value_or(2)) {
    throw Error("{} groups of images cannot fill {} folds", folds.groups.size(), count.value_or(2));
  }
  folds.of_group.resize(folds.groups.size());
  std::iota(folds.of_group.begin(), folds.of_group.end(), 0);
  if (count) folds.of_group = deal_groups(folds.groups, *count);
  return folds;
}

std::vector<int> assign_folds(std::span<const SplitItem> items, const SplitOptions& options,
                              int folds, std::uint64_t seed) {
  ItemList all(items.size());
  std::iota(all.begin(), all.end(), 0);
  const Folds made = make_folds(ImageGrouper(items, seed), all, options.group_by, folds);
  std::vector<int> of_item(items.size());
  for (std::size_t group = 0; group < made.groups.size(); ++group) {
    for (const std::size_t item : made.groups[group].members) of_item[item] = made.of_group[group];
  }
  return of_item;
}

}  // namespace fulmar
