#pragma once

#include <array>
#include <map>
#include <vector>

#include "fulmar/core/random.h"
#include "fulmar/ocean/axis.h"

namespace fulmar {

// Two independent standard normal numbers, for little more than the price of one.
[[nodiscard]] std::array<double, 2> normal_pair(Random& random);

// A vertical random walk under a diffusivity K that varies with depth.
//
// A plain walk piles particles up where K is low. Visser's correction cures that only for a smooth
// K and short steps. Here the walk is made in the coordinate y with dy = dz / sqrt(2K), where it is
// plain Brownian motion with a drift, and an even cloud has a density proportional to sqrt(K). Each
// step is then accepted or not by the Metropolis rule for that density. So an even cloud stays even
// exactly, under any profile and any step; short steps are needed only for the speed of mixing.
class VerticalMixing {
 public:
  // K in m2/s by depth in m. It is linear between the depths, and constant beyond them.
  explicit VerticalMixing(const std::map<double, double>& profile);

  // Reflects at the surface and at `seabed_m`, which may be infinite.
  [[nodiscard]] double walk(double depth_m, double seabed_m, double seconds, Random& random) const;

 private:
  struct Layer {
    double root;   // sqrt(K) at its top.
    double slope;  // Of sqrt(K) in y, which is constant where K is linear in depth.
  };
  [[nodiscard]] double stretch(double depth_m) const;
  [[nodiscard]] Layer at(double y) const;

  Axis depths_m_;
  Axis stretched_;
  std::vector<Layer> layers_;
  double longest_step_s_;
};

}  // namespace fulmar
