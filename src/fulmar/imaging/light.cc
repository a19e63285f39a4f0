#include "fulmar/imaging/light.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/ranks.h"

namespace fulmar {
namespace {

constexpr int kProbeCount = 3000;
// A narrow cut keeps the faint fringes and skirts of a crowded frame out of its noise.
constexpr double kOutlierDeviations = 2;
constexpr double kSdKeptByCut = 0.8796;  // Of a normal distribution.

// The probes of one range of levels, with those that lie under objects set aside.
struct ProbeGroup {
  std::span<const Probe> probes;
  std::span<const float> seen;
  double sd = 0;
  double reference_sum = 0;
  double seen_sum = 0;

  [[nodiscard]] double level() const { return probes[probes.size() / 2].reference; }

  void guess_noise(double gain) {
    std::vector<float> deviations;
    for (std::size_t index = 0; index < probes.size(); index += 4) {
      deviations.push_back(std::abs(seen[index] - gain * probes[index].reference));
    }
    sd = kSdPerMedianDeviation * quantile(deviations, 0.5);
  }

  void refine(double gain, double least_sd) {
    const double limit = kOutlierDeviations * std::max(sd, least_sd);
    double squares = 0;
    int count = 0;
    reference_sum = seen_sum = 0;
    for (std::size_t index = 0; index < probes.size(); ++index) {
      const double residual = seen[index] - gain * probes[index].reference;
      if (std::abs(residual) > limit) continue;
      squares += residual * residual;
      reference_sum += probes[index].reference;
      seen_sum += seen[index];
      ++count;
    }
    sd = std::max(std::sqrt(squares / std::max(count, 1)) / kSdKeptByCut, least_sd);
  }
};

}  // namespace

float quantile(std::span<float> values, double share) {
  return value_at_rank(values, std::lround(share * (values.size() - 1)));
}

std::vector<Probe> spread_probes(cv::Rect area) {
  // An additive sequence by the plastic number: even, and in step with no sensor pattern.
  std::vector<Probe> probes(kProbeCount);
  for (int index = 0; index < kProbeCount; ++index) {
    const auto along = [&](double stride, int length) {
      const double turns = 0.5 + index * stride;
      return static_cast<int>((turns - static_cast<int>(turns)) * length);
    };
    probes[index].at =
        area.tl() + cv::Point(along(0.7548776662, area.width), along(0.5698402910, area.height));
  }
  return probes;
}

LightFit fit_light(std::span<const Probe> probes, std::span<const float> seen, double step) {
  const double least_sd = std::max(step / 2, 1.0);
  if (probes.size() < 8) return {1, {least_sd}};
  const std::size_t half = probes.size() / 2;
  ProbeGroup dim{probes.first(half), seen.first(half)};
  ProbeGroup bright{probes.subspan(half), seen.subspan(half)};

  // A black field has no brightness to compare.
  const bool has_light = bright.level() > 8 * step;
  std::vector<float> ratios;
  for (std::size_t index = half; index < probes.size(); index += 4) {
    ratios.push_back(seen[index] / std::max(probes[index].reference, 1.0F));
  }
  LightFit fit{has_light ? quantile(ratios, 0.5) : 1};
  dim.guess_noise(fit.gain);
  bright.guess_noise(fit.gain);
  for (int round = 0; round < 5; ++round) {
    dim.refine(fit.gain, least_sd);
    bright.refine(fit.gain, least_sd);
    const double reference_sum = dim.reference_sum + bright.reference_sum;
    if (has_light && reference_sum > 0) fit.gain = (dim.seen_sum + bright.seen_sum) / reference_sum;
  }

  const double low = fit.gain * dim.level();
  const double high = fit.gain * bright.level();
  if (has_light && high > 1.15 * low && bright.sd > dim.sd) {
    const double slope = std::min((bright.sd - dim.sd) / (high - low), bright.sd / high);
    fit.noise = {dim.sd, bright.sd - slope * high, std::min(slope, 0.2)};
  } else {
    fit.noise = {std::max(dim.sd, bright.sd)};
  }
  return fit;
}

}  // namespace fulmar
