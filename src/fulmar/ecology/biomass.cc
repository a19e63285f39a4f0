#include "fulmar/ecology/biomass.h"

#include <algorithm>
#include <cmath>

namespace fulmar {

void BiomassTally::add(const Sighting& sighting, double amount) {
  add_share(sighting, kAllLabels, 1, amount);
  add_share(sighting, sighting.label, 1, amount);
}

void BiomassTally::add_share(Sighting sighting, int label, double share, double amount) {
  const int bin = amounts_.binning().bin_of[sighting.parcel];
  if (bin < 0 || sighting.weight <= 0) return;
  Sums& cell = cells_[{bin, label}];
  if (!(amount >= 0)) return;
  const double weight = share * sighting.weight;
  for (Sums* sums : {&cell, &known_[label]}) {
    sums->objects += weight;
    sums->amount += weight * amount;
    sums->squares += weight * amount * amount;
    sums->largest = std::max(sums->largest, weight * amount);
  }
  sighting.weight *= amount;
  if (amount > 0) amounts_.add_share(sighting, label, share);
}

std::vector<Biomass> BiomassTally::results(std::size_t bin, int label_count) const {
  std::vector<Biomass> results(label_count);
  const double litres = amounts_.binning().bins[bin].weighted_volume_l;
  if (known_.empty() || litres <= 0) return results;
  const std::vector<Concentration> sums = amounts_.results(bin, label_count);
  for (const auto& [label, everywhere] : known_) {
    const auto cell = cells_.find({static_cast<int>(bin), label});
    if (label >= label_count || (cell != cells_.end() && cell->second.objects == 0)) continue;
    const Concentration& sum = sums[label];
    Biomass& result = results[label] = {sum.per_l, sum.low, sum.high};
    if (sum.count == 0) {
      // The limit is in objects. They would have been like those of the other bins.
      *result.high *= everywhere.amount > 0 ? everywhere.squares / everywhere.amount : NAN;
    } else {
      // Sizes are skewed: most samples lack their share of giants, and look too certain for it.
      *result.high =
          *sum.per_l + std::hypot(*sum.high - *sum.per_l, 4 * cell->second.largest / litres);
    }
  }
  return results;
}

}  // namespace fulmar
