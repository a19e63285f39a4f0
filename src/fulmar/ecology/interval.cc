#include "fulmar/ecology/interval.h"

#include <algorithm>
#include <array>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

namespace fulmar {
namespace {

// Eight digits are plenty, and many times quicker than the default.
using Quick = boost::math::policies::policy<boost::math::policies::digits10<8>,
                                            boost::math::policies::promote_double<false>>;

// These levels were set by simulation, for coverage near 95% in even, patchy and layered water.
constexpr std::array kWaveCounts{2, 4, 12};
constexpr double kPatchyLevel = 0.13;     // The waves are stronger than even water makes them.
constexpr double kCorrelatedLevel = 0.2;  // The longest are stronger than all the rest.
constexpr double kStrongerLevel = 0.5;    // They are stronger than the next few.
constexpr double kPatchSkew = 1.5;        // Dense patches are rare, and so more often missed.

struct Patchiness {
  double dispersion = 1;  // The variance of the count over its floor.
  double doubt = 1;       // What that is multiplied by, for being an estimate itself.
};

Patchiness patchiness(const ObservedCount& evidence) {
  const int waves = evidence.waves.size();
  if (waves == 0) return {};
  std::array<double, kMostWaves + 1> power{};  // Of the first so many waves together.
  for (int wave = 0; wave < waves; ++wave) {
    power[wave + 1] = power[wave] + std::pow(evidence.waves[wave], 2) / evidence.even_variance;
  }
  const auto above_floor = [&](int first) {
    first = std::min(first, waves);
    return boost::math::gamma_q(first / 2.0, power[first] / 2, Quick()) < kPatchyLevel;
  };
  if (!above_floor(waves) && std::ranges::none_of(kWaveCounts, above_floor)) return {};

  // An F test of each leading group against the waves that follow it, up to `last`.
  const auto equally_strong = [&](int last, double level) {
    return std::ranges::all_of(kWaveCounts, [&](int first) {
      return first >= last || power[last] == 0 ||
             boost::math::ibetac(first / 2.0, (last - first) / 2.0, power[first] / power[last],
                                 Quick()) >= level;
    });
  };
  int used = waves;
  if (!equally_strong(waves, kCorrelatedLevel)) {
    for (const int count : kWaveCounts) {
      if (count >= waves || !equally_strong(count, kStrongerLevel)) break;
      used = count;
    }
  }
  const double dispersion = power[used] / used;
  if (dispersion <= 1) return {};
  // Only the part above the floor is in doubt (Satterthwaite's degrees of freedom).
  const double freedom = used * std::pow(dispersion / (dispersion - 1), 2);
  const double t = quantile(boost::math::students_t_distribution<double, Quick>(freedom), 0.975);
  return {dispersion, std::pow(t / 1.959964, 2)};
}

double gamma_quantile(double mean, double variance, double probability) {
  return variance / mean * boost::math::gamma_p_inv(mean * mean / variance, probability, Quick());
}

}  // namespace

Interval count_interval(const ObservedCount& evidence) {
  const double count = evidence.count;
  if (count <= 0) return {0, -std::log(0.025) * evidence.individual_weight};
  const auto [dispersion, doubt] = patchiness(evidence);
  const double factor = dispersion * doubt;
  const double variance = factor * evidence.even_variance;
  const double step = variance / count;  // What one independent piece of evidence is worth.
  const auto limit = [&](double steps, double size, double probability) {
    return gamma_quantile(count + steps * size, variance + steps * size * size, probability);
  };
  // The exact limits reach a whole step further up than down, which over-covers. Where there are
  // parcels to check against, they move to the middle of that step as the count grows.
  const double individuals = count * count / evidence.even_variance;
  const double inward = evidence.waves.empty() ? 0 : 0.5 * individuals / (individuals + 20);
  const double skew = kPatchSkew * (1 - 1 / factor) / doubt;
  return {std::min(count, limit(inward + std::min(skew / 2, count / step / 2), step, 0.025)),
          limit(1 - inward + skew, std::max(step, evidence.individual_weight), 0.975)};
}

}  // namespace fulmar
