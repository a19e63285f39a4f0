#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fulmar {

// Picks about `share` of each class to hold out, and never a class's last example. Examples with
// one fingerprint are copies, and all go to one side. The order of the examples plays no part.
[[nodiscard]] std::vector<bool> hold_out(std::span<const int> classes,
                                         std::span<const std::uint64_t> fingerprints, double share,
                                         std::uint64_t seed);

}  // namespace fulmar
