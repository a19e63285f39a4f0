#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

namespace fulmar {

// The standard bins of the SilCam and the LISST, in micrometres: each is 1.18 times the one before.
inline constexpr int kSizeBins = 52;
[[nodiscard]] double size_bin_middle(int bin);
[[nodiscard]] double size_bin_edge(int bin);  // The lower one.

struct SizeBin {
  std::int64_t count = 0;
  double number = 0;  // Weighted.
  double volume = 0;  // Of spheres with the objects' own diameters, weighted.
};

struct SizeSpectrum {
  std::array<SizeBin, kSizeBins> bins;
  std::int64_t outside = 0;  // Objects in no bin. They count in `total` and `d50` all the same.
  SizeBin total;
  std::optional<double> d50;  // Half of the volume is in smaller objects.
  // The exponent of number per unit of diameter (Junge's), by maximum likelihood, so that empty
  // bins are evidence too. Needs 20 objects in a range of three bins or more.
  std::optional<double> slope;
};

// The middles of the bins that the slope is fitted to. By default it starts above the peak, where
// the instrument no longer misses objects, and ends with the largest object.
struct SlopeRange {
  std::optional<double> from;
  std::optional<double> to;
};

// Keeps a histogram 64 times as fine as the bins, so d50 is within 0.3% in bounded memory.
class SizeTally {
 public:
  // `volume_factor` scales what it adds to the volume, and leaves its bin as it is.
  void add(double diameter, double weight, double volume_factor = 1);
  [[nodiscard]] SizeSpectrum spectrum(const SlopeRange& range = {}) const;

 private:
  std::map<int, SizeBin> fine_;
};

}  // namespace fulmar
