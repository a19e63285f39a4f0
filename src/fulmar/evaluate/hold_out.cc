#include "fulmar/evaluate/hold_out.h"

#include <algorithm>

namespace fulmar {
namespace {

using enum SplitRole;

// Adds the smallest group that brings a second class, unless that class would be left with under
// half of its images, or the side would grow beyond `largest_share`.
void add_second_class(const ImageGrouper& grouper, const ItemList& among,
                      const std::vector<ImageGroup>& groups, double largest_share,
                      ItemList& picked) {
  const ClassCounts held = grouper.count_classes(picked);
  if (held.size() != 1) return;
  const ClassCounts totals = grouper.count_classes(among);
  const auto can_be_spared = [&](const std::pair<int, double>& some) {
    const auto [class_index, count] = some;
    return count + (held.contains(class_index) ? picked.size() : 0) < 0.51 * totals.at(class_index);
  };
  const ImageGroup* best = nullptr;
  for (const ImageGroup& group : groups) {
    const bool is_news =
        group.class_counts.size() > 1 || !held.contains(group.class_counts[0].first);
    if (is_news && std::ranges::all_of(group.class_counts, can_be_spared) &&
        (best == nullptr || group.members.size() < best->members.size())) {
      best = &group;
    }
  }
  if (best == nullptr || picked.size() + best->members.size() > largest_share * among.size())
    return;
  picked.insert(picked.end(), best->members.begin(), best->members.end());
}

// Whether one class alone is picked, though others make up a tenth of the images.
bool is_one_sided(const ImageGrouper& grouper, const ItemList& among, const ItemList& picked) {
  const ClassCounts held = grouper.count_classes(picked);
  return held.size() == 1 &&
         grouper.count_classes(among).at(held.begin()->first) < 0.9 * among.size();
}

// The items that have a copy further on in the order of SplitRole.
ItemList crossing(const ItemList& copies, std::span<const SplitRole> roles) {
  std::vector<SplitRole> furthest(roles.size(), kLeftOut);
  for (std::size_t item = 0; item < roles.size(); ++item) {
    furthest[copies[item]] = std::max(furthest[copies[item]], roles[item]);
  }
  ItemList list;
  for (std::size_t item = 0; item < roles.size(); ++item) {
    if (roles[item] != kLeftOut && roles[item] < furthest[copies[item]]) list.push_back(item);
  }
  return list;
}

}  // namespace

// Drawn shapes, round cells or frames of one scene can all be near-copies. In a class that is short
// of its share for that reason, only exact copies count.
ItemList pick_at_random(const ImageGrouper& grouper, const ItemList& among, double share) {
  ItemList picked = pick_groups(grouper.groups(among, {}), share, 0);
  const ItemList by_exact = pick_groups(grouper.groups(among, {}, false), share, 0);
  ClassCounts got = grouper.count_classes(picked);
  ClassCounts possible = grouper.count_classes(by_exact);
  const auto is_short = [&](std::size_t item) {
    const int class_index = grouper.class_of(item);
    return got[class_index] < 0.5 * possible[class_index];
  };
  std::erase_if(picked, is_short);
  std::ranges::copy_if(by_exact, std::back_inserter(picked), is_short);
  return picked;
}

HeldOut hold_out(const ImageGrouper& grouper, const ItemList& among, double share,
                 const std::string& group_by, Progress& progress) {
  constexpr double kLargestShare = 0.5;
  // Half of the images are given up only where nothing else keeps groups apart.
  for (const double largest_share : {0.35, kLargestShare}) {
    const auto pick = [&](const GroupKinds& kinds) {
      const std::vector<ImageGroup> groups = grouper.groups(among, kinds);
      ItemList picked = pick_groups(groups, share, largest_share);
      add_second_class(grouper, among, groups, largest_share, picked);
      const bool will_do =
          picked.size() >= share / 3 * among.size() && !is_one_sided(grouper, among, picked);
      return will_do ? picked : ItemList();
    };
    const GroupKinds kinds = choose_kinds(
        grouper, among, group_by, [&](const GroupKinds& tried) { return !pick(tried).empty(); });
    if (kinds.empty()) continue;
    if (ItemList picked = pick(kinds); !picked.empty()) return {std::move(picked), kinds};
  }
  if (!choose_kinds(grouper, among, group_by, [](const GroupKinds&) { return true; }).empty()) {
    progress.warn(
        "no sample, time or place can be held out without losing classes, so images are held "
        "out at random, and scores on them will be too high");
  }
  ItemList picked = pick_at_random(grouper, among, share);
  for (const bool near : {true, false}) {
    add_second_class(grouper, among, grouper.groups(among, {}, near), kLargestShare, picked);
  }
  return {std::move(picked)};
}

UnixTime start_of_latest(std::vector<UnixTime> times, double share) {
  constexpr double kDay = 86400;
  std::ranges::sort(times);
  const UnixTime cut = times[(1 - share) * times.size()];
  const auto miss = [&](UnixTime start) {
    const double later = times.end() - std::ranges::lower_bound(times, start);
    const bool parts_them = start > times.front() && start <= times.back();
    return parts_them ? std::abs(later / times.size() - share) : 1.0;
  };
  const UnixTime midnight = std::floor(cut / kDay) * kDay;
  const UnixTime best = std::ranges::min({midnight, midnight + kDay}, {}, miss);
  return miss(best) < 1 ? best : cut;
}

std::size_t part_copies(const ImageGrouper& grouper, std::vector<SplitRole>& roles,
                        Progress& progress) {
  std::size_t left_out = 0;
  std::size_t kept = 0;
  for (const bool near : {false, true}) {
    const ItemList all = crossing(grouper.copies(near), roles);
    kept = 0;
    for (const SplitRole role : {kTrain, kInDomain, kValidate}) {
      ItemList list = all;
      std::erase_if(list, [&](std::size_t item) { return roles[item] != role; });
      const ClassCounts totals = grouper.count_classes(items_with(role, roles));
      const ClassCounts losses = grouper.count_classes(list);
      const std::size_t spared = std::erase_if(list, [&](std::size_t item) {
        const double lost = losses.at(grouper.class_of(item)) / totals.at(grouper.class_of(item));
        return near ? lost > 0.5 : lost == 1 && role == kTrain;
      });
      kept += role == kTrain ? spared : 0;
      for (const std::size_t item : list) roles[item] = kLeftOut;
      left_out += list.size();
    }
  }
  if (kept > 0) {
    progress.warn(fmt::format(
        "{} training images look like copies of held-out ones, but are most of their class and "
        "stay, so scores may be too high",
        kept));
  }
  return left_out;
}

}  // namespace fulmar
