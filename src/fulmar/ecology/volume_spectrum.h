#pragma once

// The normalised biovolume size spectrum: in classes that each span a doubling of body volume, the
// summed volume over the class's width. Equal biovolume in every class gives a slope of -1.

#include <cstdint>
#include <map>
#include <optional>

#include "fulmar/ecology/interval.h"

namespace fulmar {

struct VolumeClass {
  std::int64_t count = 0;
  double number = 0;  // Weighted, as are the next two.
  double number_variance = 0;
  double volume = 0;
};

struct SpectrumSlope {
  double slope = 0;
  Interval interval;  // 95%, for counting alone.
  int first_class = 0;
  int last_class = 0;
};

class VolumeSpectrum {
 public:
  void add(double volume, double weight, double volume_factor = 1);  // As in SizeTally.

  // Class n holds volumes from 2^n up to 2^(n + 1). Empty ones are absent.
  [[nodiscard]] const std::map<int, VolumeClass>& classes() const { return classes_; }

  // By maximum likelihood, over the classes that lie within these volumes. By default that is from
  // above the fullest class, where the instrument no longer misses objects, to the largest object.
  // `linger` is how often an individual is seen.
  [[nodiscard]] std::optional<SpectrumSlope> slope(std::optional<double> from,
                                                   std::optional<double> to, double linger) const;

 private:
  std::map<int, VolumeClass> classes_;
};

}  // namespace fulmar
