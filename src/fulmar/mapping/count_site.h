#pragma once

#include "fulmar/mapping/kernel.h"

namespace fulmar {

// count ~ Poisson(volume_l * exp(g) + strays), where g is the log concentration.
struct CountEvidence {
  double count = 0;
  double volume_l = 0;
  double strays = 0;      // Expected from other classes, by the classifier's mistakes.
  bool at_least = false;  // Any concentration that would give as many or more fits equally well.
};

// The mean and variance of g, by Gauss-Hermite quadrature around the mode. A zero needs no offset.
[[nodiscard]] Gaussian count_posterior(const CountEvidence& evidence, Gaussian prior);

// The Gaussian measurement that would lead from the prior to that same posterior. This is one step
// of expectation propagation, when the prior is what the neighbouring cells say.
[[nodiscard]] Site count_site(const CountEvidence& evidence, Gaussian prior);

}  // namespace fulmar
