#include "fulmar/ecology/size_spectrum.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "fulmar/ecology/power_law.h"

namespace fulmar {
namespace {

constexpr double kBinRatio = 1.18;
constexpr double kFirstMiddle = 2.72;
constexpr double kFirstEdge = 0.91 * kFirstMiddle;
constexpr int kFineSteps = 64;
constexpr double kSphere = std::numbers::pi / 6;

void add_to(SizeBin& sum, const SizeBin& part) {
  sum.count += part.count;
  sum.number += part.number;
  sum.volume += part.volume;
}

std::optional<double> fit_slope(std::span<const SizeBin> bins) {
  std::int64_t count = 0;
  std::vector<double> numbers;
  for (const SizeBin& bin : bins) {
    count += bin.count;
    numbers.push_back(bin.number);
  }
  const std::optional<PowerLaw> law = fit_power_law(numbers, kBinRatio, count);
  return law ? std::optional(law->exponent) : std::nullopt;
}

std::optional<double> slope_of(std::span<const SizeBin> bins, const SlopeRange& range) {
  int first = 0;
  int last = kSizeBins - 1;
  if (range.from) {
    while (first < kSizeBins && size_bin_middle(first) < *range.from) ++first;
  } else {
    const auto density = [&](const SizeBin& bin) {
      return bin.number / size_bin_middle(&bin - bins.data());
    };
    first = std::ranges::max_element(bins, {}, density) - bins.begin() + 1;
  }
  while (last >= 0 && (range.to ? size_bin_middle(last) > *range.to : bins[last].count == 0))
    --last;
  return last >= first ? fit_slope(bins.subspan(first, last - first + 1)) : std::nullopt;
}

}  // namespace

double size_bin_middle(int bin) { return kFirstMiddle * std::pow(kBinRatio, bin); }
double size_bin_edge(int bin) { return kFirstEdge * std::pow(kBinRatio, bin); }

void SizeTally::add(double diameter, double weight, double volume_factor) {
  if (!(diameter > 0 && weight > 0) || std::isinf(diameter)) return;
  const int step = std::floor(kFineSteps * std::log(diameter / kFirstEdge) / std::log(kBinRatio));
  add_to(fine_[step],
         {1, weight, volume_factor * weight * kSphere * diameter * diameter * diameter});
}

SizeSpectrum SizeTally::spectrum(const SlopeRange& range) const {
  SizeSpectrum spectrum;
  for (const auto& [step, part] : fine_) {
    add_to(spectrum.total, part);
    if (step >= 0 && step < kSizeBins * kFineSteps) {
      add_to(spectrum.bins[step / kFineSteps], part);
    } else {
      spectrum.outside += part.count;
    }
  }
  double below = 0;
  for (const auto& [step, part] : fine_) {
    below += part.volume;
    if (below < spectrum.total.volume / 2) continue;
    spectrum.d50 = std::cbrt(part.volume / part.number / kSphere);
    break;
  }
  spectrum.slope = slope_of(spectrum.bins, range);
  return spectrum;
}

}  // namespace fulmar
