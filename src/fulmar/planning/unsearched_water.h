#pragma once

#include <vector>

#include "fulmar/mapping/drifting_map.h"
#include "fulmar/planning/area.h"

namespace fulmar {

// For each square of the area, the chance that a patch there would have been missed so far. It
// follows from the map's cells, so it drifts and forgets with them. A copy is cheap, so each plan
// under consideration sweeps its own.
class UnsearchedWater {
 public:
  // A patch is noticed from about `swath_m` to either side of the track.
  UnsearchedWater(const DriftingMap& map, const Kernel& kernel, const Area& area, double top_m,
                  double bottom_m, double swath_m);

  // What yo-yos along a straight line would search, as the length of track that would search as
  // much in fresh water.
  [[nodiscard]] double gain_m(LocalPoint from, LocalPoint to) const;
  void sweep(LocalPoint from, LocalPoint to);

  // The middles of the least searched stretches of water, well apart, best first.
  [[nodiscard]] std::vector<LocalPoint> freshest(int count) const;

  // Water near home can be searched on the way back, so until then the rest is worth more: by this
  // share more at the far end than at home.
  void favour_far_from(LocalPoint home, double share);

  void clear() { missed_.assign(missed_.size(), 0); }

 private:
  template <class Visit>
  void for_each_square(LocalPoint from, LocalPoint to, Visit visit) const;
  [[nodiscard]] LocalPoint middle_of(int square) const;

  LocalPoint corner_;
  double swath_m_;
  double square_m_;
  int columns_, rows_;
  std::vector<float> missed_;
};

}  // namespace fulmar
