#pragma once

// The choices of splits.h: which images to hold out, and which copies of them to give up.

#include "fulmar/evaluate/groups.h"

namespace fulmar {

// About `share` of each class, with copies kept together.
[[nodiscard]] ItemList pick_at_random(const ImageGrouper& grouper, const ItemList& among,
                                      double share);

struct HeldOut {
  ItemList items;
  GroupKinds kinds;  // Empty if they were drawn at random.
};

// Whole samples, days or places where that can be done, and otherwise images at random. Scores on
// one class say nothing, so two at least are held out if a second can spare any.
[[nodiscard]] HeldOut hold_out(const ImageGrouper& grouper, const ItemList& among, double share,
                               const std::string& group_by, Progress& progress);

// The start of the day, or failing that the moment, that best parts off the latest `share`.
[[nodiscard]] UnixTime start_of_latest(std::vector<UnixTime> times, double share);

// Leaves out each image that has a copy further on in the order of SplitRole, and returns how many.
// A class keeps half of its images against near-copies, and some against exact ones.
std::size_t part_copies(const ImageGrouper& grouper, std::vector<SplitRole>& roles,
                        Progress& progress);

}  // namespace fulmar
