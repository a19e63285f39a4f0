#pragma once

// Eddies as a stream function: Gaussian bumps on an endless lattice, whose nodes share a fixed
// number of slots by wrapping round.

#include <array>
#include <cmath>
#include <numbers>

#include "fulmar/core/geodesy.h"

namespace fulmar {

inline constexpr int kEddyLattice = 16;  // Slots along each side.

struct EddyBump {
  int slot;
  double column, row;
  double east, north;  // The velocity of unit strength. Over all bumps its squares sum to about 1.
};

// Those that reach a position.
template <class Visit>
void for_each_bump(LocalPoint position, double eddy_size_m, Visit visit) {
  constexpr double kBumpSpacing = 1.25;  // In bump widths, like the reach.
  constexpr double kBumpReach = 3.5;
  const double x = position.east_m / (eddy_size_m / 4);
  const double y = position.north_m / (eddy_size_m / 4);
  const double first_column = std::ceil((x - kBumpReach) / kBumpSpacing);
  const double first_row = std::ceil((y - kBumpReach) / kBumpSpacing);
  const auto wrap = [](double node) {
    return static_cast<int>(std::llround(node) & (kEddyLattice - 1));
  };
  constexpr int span = static_cast<int>(2 * kBumpReach / kBumpSpacing) + 1;
  std::array<double, span> dx{};
  std::array<double, span> falloff_x{};
  for (int i = 0; i < span; ++i) {
    dx[i] = x - (first_column + i) * kBumpSpacing;
    falloff_x[i] = std::exp(-dx[i] * dx[i] / 2);
  }
  for (int j = 0; j < span; ++j) {
    const double dy = y - (first_row + j) * kBumpSpacing;
    const double falloff_y =
        kBumpSpacing * std::sqrt(2 / std::numbers::pi) * std::exp(-dy * dy / 2);
    for (int i = 0; i < span; ++i) {
      if (dx[i] * dx[i] + dy * dy > kBumpReach * kBumpReach) continue;
      const double height = falloff_x[i] * falloff_y;
      visit(EddyBump{wrap(first_row + j) * kEddyLattice + wrap(first_column + i), first_column + i,
                     first_row + j, dy * height, -dx[i] * height});
    }
  }
}

}  // namespace fulmar
