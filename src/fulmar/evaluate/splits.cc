#include "fulmar/evaluate/splits.h"

#include <algorithm>
#include <map>
#include <set>

#include "fulmar/core/random.h"

namespace fulmar {

std::vector<bool> hold_out(std::span<const int> classes,
                           std::span<const std::uint64_t> fingerprints, double share,
                           std::uint64_t seed) {
  const auto lot_of = [&](std::size_t example) { return Random(seed, fingerprints[example])(); };
  std::map<int, std::set<std::uint64_t>> lots_by_class;
  for (std::size_t i = 0; i < classes.size(); ++i) lots_by_class[classes[i]].insert(lot_of(i));

  std::set<std::uint64_t> kept;
  for (const auto& [class_index, lots] : lots_by_class) {
    const long held = std::min(std::lround(share * lots.size()), std::ssize(lots) - 1);
    kept.insert(std::next(lots.begin(), held), lots.end());
  }
  std::vector<bool> held_out(classes.size());
  for (std::size_t i = 0; i < classes.size(); ++i) held_out[i] = !kept.contains(lot_of(i));
  return held_out;
}

}  // namespace fulmar
