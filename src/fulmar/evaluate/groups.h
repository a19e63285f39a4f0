#pragma once

// The steps of splits.h: images into groups, and groups onto the sides of a split.

#include <functional>
#include <map>

#include "fulmar/evaluate/splits.h"

namespace fulmar {

using ItemList = std::vector<std::size_t>;    // Positions among the items.
using GroupKinds = std::vector<std::string>;  // Such as sample and day.
using ClassCounts = std::map<int, double>;

[[nodiscard]] ItemList items_with(SplitRole role, std::span<const SplitRole> roles);

struct ImageGroup {
  ItemList members;
  std::vector<std::pair<int, double>> class_counts;
  std::uint64_t lot = 0;  // Random, by the seed and the members' pixels.
};

class ImageGrouper {
 public:
  ImageGrouper(std::span<const SplitItem> items, std::uint64_t seed);

  [[nodiscard]] int class_of(std::size_t item) const { return items_[item].class_index; }
  [[nodiscard]] ClassCounts count_classes(const ItemList& list) const;

  // For each item a number that it shares with its copies: those with the same pixels or of the
  // same individual, and with `near` also near-copies.
  [[nodiscard]] const ItemList& copies(bool near) const { return near ? near_ : exact_; }

  // Images that share a group of any of the kinds go together; one that has no such group goes
  // with its copies. In the order of their lots.
  [[nodiscard]] std::vector<ImageGroup> groups(const ItemList& among, const GroupKinds& kinds,
                                               bool near = true) const;

  // Whether half of the images or more have a group of this kind, and not all the same one.
  [[nodiscard]] bool tells_apart(const ItemList& among, const std::string& kind) const;

 private:
  std::span<const SplitItem> items_;
  std::uint64_t seed_;
  ItemList exact_;
  ItemList near_;
};

// The coarsest grouping that `fits`: as many of sample, day and place as possible, else the first
// finer kind. Empty if there is none. Throws Error if `group_by` names a kind that the images lack.
[[nodiscard]] GroupKinds choose_kinds(const ImageGrouper& grouper, const ItemList& among,
                                      const std::string& group_by,
                                      const std::function<bool(const GroupKinds&)>& fits);

// The members of whole groups that hold about `share` of each class. A group is passed over if a
// quarter of it is of classes that it would all but empty. If every group is too large, the
// smallest is taken, provided that it holds at most `largest_share` of the images.
[[nodiscard]] ItemList pick_groups(const std::vector<ImageGroup>& groups, double share,
                                   double largest_share);

// The fold of each group. The largest go first, each to the fold that most lacks its classes.
[[nodiscard]] std::vector<int> deal_groups(const std::vector<ImageGroup>& groups, int folds);

// For images of many objects, given by their classes: the class by which each is split.
[[nodiscard]] std::vector<int> rarest_classes(std::span<const std::vector<int>> objects);

}  // namespace fulmar
