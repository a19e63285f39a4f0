#include "fulmar/ecology/volume_spectrum.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "fulmar/ecology/power_law.h"

namespace fulmar {

void VolumeSpectrum::add(double volume, double weight, double volume_factor) {
  if (!(volume > 0 && weight > 0) || std::isinf(volume)) return;
  VolumeClass& size = classes_[std::ilogb(volume)];
  ++size.count;
  size.number += weight;
  size.number_variance += weight * weight;
  size.volume += volume_factor * weight * volume;
}

std::optional<SpectrumSlope> VolumeSpectrum::slope(std::optional<double> from,
                                                   std::optional<double> to, double linger) const {
  if (classes_.empty()) return std::nullopt;
  const auto fullest =
      std::ranges::max_element(classes_, {}, [](const auto& size) { return size.second.number; });
  const auto octave = [](double volume) { return std::clamp(std::log2(volume), -100.0, 100.0); };
  const int first = from > 0 ? static_cast<int>(std::ceil(octave(*from))) : fullest->first + 1;
  const int last =
      to > 0 ? static_cast<int>(std::floor(octave(*to))) - 1 : classes_.rbegin()->first;
  std::vector<double> numbers(std::max(0, last - first + 1));
  VolumeClass total;
  for (const auto& [index, size] : classes_) {
    if (index < first || index > last) continue;
    numbers[index - first] = size.number;
    total.count += size.count;
    total.number += size.number;
    total.number_variance += size.number_variance;
  }
  const std::optional<PowerLaw> law = fit_power_law(numbers, 2, total.count);
  if (!law) return std::nullopt;
  const double slope = law->exponent + 1;
  const double margin =
      1.96 * law->sd_for_one_object * std::sqrt(linger * total.number_variance) / total.number;
  return SpectrumSlope{slope, {slope - margin, slope + margin}, first, last};
}

}  // namespace fulmar
