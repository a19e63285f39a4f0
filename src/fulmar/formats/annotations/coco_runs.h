#pragma once

// COCO's run lengths. They go down the columns of the whole image and alternate, background first.

#include <span>

#include "fulmar/geometry/mask.h"

namespace fulmar {

using RunLengths = std::vector<std::int64_t>;

[[nodiscard]] RunLengths to_run_lengths(const Mask& mask, cv::Size image);

// Throws Error unless they add up to the image.
[[nodiscard]] Mask from_run_lengths(const RunLengths& lengths, cv::Size image);

// The string form. From the fourth on, a run is stored as its difference from the run two before.
// Each signed number goes in groups of 5 bits, lowest first; a group adds 32 if another follows,
// and 48 to become a character.
[[nodiscard]] std::string pack_run_lengths(const RunLengths& lengths);
[[nodiscard]] RunLengths unpack_run_lengths(std::string_view text);

}  // namespace fulmar
