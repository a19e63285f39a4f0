#pragma once

#include <vector>

#include "fulmar/mapping/local_process.h"

namespace fulmar {

// Moves the kernel's learnt values a step towards the most likely ones.
//
// The measurements are split into compact blocks, whose exact likelihoods are summed. Each scale
// takes one Newton step in its logarithm, held by a wide prior around `expected`, and the mean is
// solved for. The work is bounded: of very many blocks an even choice is used.
[[nodiscard]] Kernel learn_kernel(Kernel kernel, const Kernel& expected,
                                  std::vector<Measurement> measurements);

}  // namespace fulmar
