#include "fulmar/mapping/count_site.h"

#include <algorithm>
#include <array>

namespace fulmar {
namespace {

// Half of the nine-point rule for the standard normal distribution.
constexpr std::array kNodes{0.0, 1.0232556638, 2.0768479787, 3.2054290029, 4.5127458634};
constexpr std::array kWeights{0.4063492063, 0.2440975029, 0.0499164068, 0.0027891413, 0.0000223458};

double log_likelihood(const CountEvidence& evidence, double log_per_l) {
  double expected = evidence.volume_l * std::exp(log_per_l) + evidence.strays;
  if (evidence.at_least) expected = std::min(expected, evidence.count);
  return (evidence.count > 0 ? evidence.count * std::log(expected) : 0) - expected;
}

// The mode by Fisher scoring, and the variance that its curvature gives.
Gaussian find_mode(const CountEvidence& evidence, Gaussian prior) {
  Gaussian mode = prior;
  for (int iteration = 0; iteration < 40; ++iteration) {
    const double own = evidence.volume_l * std::exp(mode.mean);
    const double expected = own + evidence.strays;
    const double share = evidence.at_least && expected > evidence.count ? 0 : own / expected;
    const double slope =
        share * (evidence.count - expected) - (mode.mean - prior.mean) / prior.variance;
    mode.variance = 1 / (share * own + 1 / prior.variance);
    const double step = std::clamp(slope * mode.variance, -1.0, 1.0);
    mode.mean += step;
    if (squared(step) < 1e-3 * mode.variance) break;
  }
  return mode;
}

}  // namespace

Gaussian count_posterior(const CountEvidence& evidence, Gaussian prior) {
  const auto log_density = [&](double value) {
    return log_likelihood(evidence, value) - squared(value - prior.mean) / (2 * prior.variance);
  };
  const Gaussian mode = find_mode(evidence, prior);
  const double peak = log_density(mode.mean);
  double mass = kWeights[0];
  double first = 0;
  double second = 0;
  for (std::size_t node = 1; node < kNodes.size(); ++node) {
    for (const double side : {-1.0, 1.0}) {
      const double offset = side * kNodes[node] * std::sqrt(mode.variance);
      const double weight = kWeights[node] * std::exp(log_density(mode.mean + offset) - peak +
                                                      squared(kNodes[node]) / 2);
      mass += weight;
      first += weight * offset;
      second += weight * offset * offset;
    }
  }
  return {mode.mean + first / mass, second / mass - squared(first / mass)};
}

Site count_site(const CountEvidence& evidence, Gaussian prior) {
  const Gaussian posterior = count_posterior(evidence, prior);
  // Strays can leave the posterior wider than the prior, which no measurement can express.
  const double precision =
      std::max(1 / posterior.variance - 1 / prior.variance, 1e-3 / prior.variance);
  const double gain = precision / (precision + 1 / prior.variance);
  return {static_cast<float>(prior.mean + (posterior.mean - prior.mean) / gain),
          static_cast<float>(precision), static_cast<float>(posterior.mean)};
}

}  // namespace fulmar
