#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace fulmar {

// Values by name: examples one after another, each row-major.
using NamedArrays = std::map<std::string, std::vector<float>>;

// What training makes small. From all the graph's outputs it gives the loss, and its gradient by
// each output that it depends on. A loss is a small part of the work, so it is plain C++.
using Loss = std::function<double(const NamedArrays& outputs, NamedArrays& gradients)>;

// The mean over rows of `classes` logits. A row of `targets` is a probability for each class, so it
// can carry smoothing, mixing or a teacher's opinion; scaling it weights the example.
double cross_entropy(std::span<const float> logits, std::span<const float> targets,
                     std::size_t classes, std::vector<float>& gradient);

// The mean over logits that each answer a yes-or-no question. A negative target is not known, and
// is left out.
double binary_cross_entropy(std::span<const float> logits, std::span<const float> targets,
                            std::vector<float>& gradient);

}  // namespace fulmar
