#pragma once

#include <numbers>

namespace fulmar {

// In radians: multiply degrees by it, and divide radians by it.
inline constexpr double kDegree = std::numbers::pi / 180;

}  // namespace fulmar
