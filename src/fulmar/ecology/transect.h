#pragma once

#include "fulmar/ecology/binning.h"

namespace fulmar {

// Counts by parcel, for the parcels that have any.
using ParcelCounts = std::vector<std::pair<std::size_t, double>>;

// A bin's parcels laid end to end, each as long as its volume, to measure the waves of interval.h.
//
// Layers are not chance: a vehicle that crosses the same depths again has sampled them by design.
// So counts are then taken about the mean of their own depth, and the waves that only retrace the
// depth are passed over. One cast alone cannot tell a layer from a patch, and is left as it is.
class Transect {
 public:
  Transect(const Bin& bin, std::span<const Parcel> parcels);  // The bin has a volume.

  // `linger` is in parcels. Waves shorter than an individual's stay say nothing about patches.
  [[nodiscard]] std::vector<double> waves(const ParcelCounts& counts, double linger) const;

 private:
  void divide_by_depth(int layer_count);

  const Bin& bin_;
  std::span<const Parcel> parcels_;
  std::vector<double> shares_;   // Of the volume. These three go with the bin's parcels.
  std::vector<double> cosines_;  // Of the longest wave.
  std::vector<int> layers_;
  std::vector<std::vector<double>> layer_means_;  // Of each wave.
  std::vector<double> kept_;  // The share of each wave's variance that the layers leave.
};

}  // namespace fulmar
