#include "fulmar/evaluate/groups.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <numeric>
#include <unordered_map>

#include "fulmar/core/random.h"

namespace fulmar {
namespace {

using DisjointSets = boost::disjoint_sets_with_storage<>;

// Joins an item to the first that had the same key.
template <class Key>
void join_by(const Key& key, std::size_t item, std::unordered_map<Key, std::size_t>& firsts,
             DisjointSets& sets) {
  sets.union_set(firsts.try_emplace(key, item).first->second, item);
}

ItemList roots_of(DisjointSets& sets, std::size_t count) {
  ItemList roots(count);
  for (std::size_t item = 0; item < count; ++item) roots[item] = sets.find_set(item);
  return roots;
}

std::vector<double> class_totals(const std::vector<ImageGroup>& groups) {
  std::vector<double> totals;
  for (const ImageGroup& group : groups) {
    for (const auto& [class_index, count] : group.class_counts) {
      if (class_index >= std::ssize(totals)) totals.resize(class_index + 1);
      totals[class_index] += count;
    }
  }
  return totals;
}

}  // namespace

ItemList items_with(SplitRole role, std::span<const SplitRole> roles) {
  ItemList list;
  for (std::size_t item = 0; item < roles.size(); ++item) {
    if (roles[item] == role) list.push_back(item);
  }
  return list;
}

ImageGrouper::ImageGrouper(std::span<const SplitItem> items, std::uint64_t seed)
    : items_(items), seed_(seed) {
  DisjointSets sets(items.size());
  std::unordered_map<std::uint64_t, std::size_t> by_pixels;
  std::unordered_map<std::int64_t, std::size_t> by_individual;
  std::vector<const ImageSignature*> signatures;
  for (std::size_t item = 0; item < items.size(); ++item) {
    join_by(items[item].signature.fingerprint, item, by_pixels, sets);
    if (items[item].origin.individual != 0) {
      join_by(items[item].origin.individual, item, by_individual, sets);
    }
    signatures.push_back(&items[item].signature);
  }
  exact_ = roots_of(sets, items.size());
  for (const auto& [a, b] : find_near_copies(signatures)) sets.union_set(a, b);
  near_ = roots_of(sets, items.size());
}

ClassCounts ImageGrouper::count_classes(const ItemList& list) const {
  ClassCounts counts;
  for (const std::size_t item : list) ++counts[class_of(item)];
  return counts;
}

std::vector<ImageGroup> ImageGrouper::groups(const ItemList& among, const GroupKinds& kinds,
                                             bool near) const {
  DisjointSets sets(items_.size());
  std::unordered_map<std::string, std::size_t> by_name;
  std::unordered_map<std::size_t, std::size_t> by_copy;
  for (const std::size_t item : among) {
    bool has_group = false;
    for (const std::string& kind : kinds) {
      const std::string name = group_name(items_[item].origin, kind);
      if (name.empty()) continue;
      join_by(name, item, by_name, sets);
      has_group = true;
    }
    if (!has_group) join_by(copies(near)[item], item, by_copy, sets);
  }
  for (const auto& [name, item] : by_name) {
    if (!name.starts_with("place")) continue;
    for (const std::string& beside : group_and_neighbours(items_[item].origin, "place")) {
      if (by_name.contains(beside)) sets.union_set(by_name.at(beside), item);
    }
  }

  std::vector<ImageGroup> groups;
  std::unordered_map<std::size_t, std::size_t> by_root;
  for (const std::size_t item : among) {
    const auto [entry, is_new] = by_root.try_emplace(sets.find_set(item), groups.size());
    ImageGroup& group = is_new ? groups.emplace_back() : groups[entry->second];
    group.members.push_back(item);
    group.lot += Random(seed_, items_[item].signature.fingerprint)();
    auto& counts = group.class_counts;
    const std::pair<int, double> none(items_[item].class_index, 0);
    auto place = std::ranges::lower_bound(counts, none);
    if (place == counts.end() || place->first != none.first) place = counts.insert(place, none);
    ++place->second;
  }
  std::ranges::sort(groups, {}, &ImageGroup::lot);
  return groups;
}

bool ImageGrouper::tells_apart(const ItemList& among, const std::string& kind) const {
  std::string first;
  std::size_t named = 0;
  bool differs = false;
  for (const std::size_t item : among) {
    const std::string name = group_name(items_[item].origin, kind);
    if (name.empty()) continue;
    if (named++ == 0) first = name;
    differs |= name != first;
  }
  return differs && 2 * named >= among.size();
}

GroupKinds choose_kinds(const ImageGrouper& grouper, const ItemList& among,
                        const std::string& group_by,
                        const std::function<bool(const GroupKinds&)>& fits) {
  if (group_by == "none") return {};
  if (group_by != "auto") {
    if (grouper.tells_apart(among, group_by)) return {group_by};
    throw Error("--group-by {0}: the images have no {0}, or all the same one", group_by);
  }
  GroupKinds kinds;
  for (const std::string kind : {"sample", "day", "place", "hour", "minute", "frame"}) {
    if (!kinds.empty() && (kind == "hour" || kind == "minute" || kind == "frame")) break;
    if (!grouper.tells_apart(among, kind)) continue;
    kinds.push_back(kind);
    if (!fits(kinds)) kinds.pop_back();
  }
  return kinds;
}

ItemList pick_groups(const std::vector<ImageGroup>& groups, double share, double largest_share) {
  const std::vector<double> totals = class_totals(groups);
  std::vector<double> held(totals.size());
  ItemList picked;
  const ImageGroup* smallest = nullptr;
  for (const ImageGroup& group : groups) {
    double change = 0;  // In the chi-square distance from the shares wanted.
    double starved = 0;
    for (const auto& [class_index, count] : group.class_counts) {
      const double total = totals[class_index];
      change += count * (count + 2 * (held[class_index] - share * total)) / total;
      if (held[class_index] + count > std::max(share, 0.75) * total) starved += count;
    }
    if (4 * starved > group.members.size()) continue;
    if (smallest == nullptr || group.members.size() < smallest->members.size()) smallest = &group;
    if (change > 0) continue;
    for (const auto& [class_index, count] : group.class_counts) held[class_index] += count;
    picked.insert(picked.end(), group.members.begin(), group.members.end());
  }
  const double images = std::reduce(totals.begin(), totals.end());
  const bool may_take_smallest =
      picked.empty() && smallest != nullptr && smallest->members.size() <= largest_share * images;
  return may_take_smallest ? smallest->members : picked;
}

std::vector<int> rarest_classes(std::span<const std::vector<int>> objects) {
  std::map<int, std::size_t> counts;
  for (const std::vector<int>& classes : objects) {
    for (const int class_index : classes) ++counts[class_index];
  }
  std::vector<int> rarest;
  for (const std::vector<int>& classes : objects) {
    rarest.push_back(
        classes.empty() ? 0 : std::ranges::min(classes, {}, [&](int one) { return counts[one]; }));
  }
  return rarest;
}

std::vector<int> deal_groups(const std::vector<ImageGroup>& groups, int folds) {
  const std::vector<double> totals = class_totals(groups);
  ItemList order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t group) { return groups[group].members.size(); });
  std::vector held(folds, std::vector<double>(totals.size()));
  ItemList sizes(folds);
  std::vector<int> dealt(groups.size());
  for (const std::size_t group : order) {
    std::vector<std::pair<double, std::size_t>> crowding(folds);
    for (int fold = 0; fold < folds; ++fold) {
      crowding[fold].second = sizes[fold];
      for (const auto& [class_index, count] : groups[group].class_counts) {
        crowding[fold].first += count * held[fold][class_index] / totals[class_index];
      }
    }
    const int fold = dealt[group] = std::ranges::min_element(crowding) - crowding.begin();
    sizes[fold] += groups[group].members.size();
    for (const auto& [class_index, count] : groups[group].class_counts) {
      held[fold][class_index] += count;
    }
  }
  return dealt;
}

}  // namespace fulmar
