#pragma once

// Any amount that objects carry, such as biovolume or carbon, per litre. It is a concentration in
// which each object weighs as much as it carries, so its interval allows for the same patches and
// repeated sightings, and for a total that rests on a few large objects.

#include "fulmar/ecology/concentration.h"

namespace fulmar {

struct Biomass {
  std::optional<double> per_l;  // Empty if the label's objects have no known amount.
  std::optional<double> low;    // 95%.
  std::optional<double> high;
};

class BiomassTally {
 public:
  BiomassTally(Binning binning, double linger) : amounts_(std::move(binning), linger) {}

  // Every sighting is added, with NaN if its amount is not known.
  void add(const Sighting& sighting, double amount);
  // For a sighting that has this chance of being of this label. It is not added to the total.
  void add_share(Sighting sighting, int label, double share, double amount);

  // For the labels from kAllLabels to `label_count` - 1.
  [[nodiscard]] std::vector<Biomass> results(std::size_t bin, int label_count) const;

 private:
  struct Sums {
    double objects = 0;
    double amount = 0;
    double squares = 0;
    double largest = 0;
  };

  ConcentrationTally amounts_;
  std::map<int, Sums> known_;                  // By label, over all bins.
  std::map<std::pair<int, int>, Sums> cells_;  // By bin and label; `objects` are the known ones.
};

}  // namespace fulmar
