#pragma once

// Part of trainer.cc, the one source that pays for compiling LibTorch's headers.

#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/addmm.h>
#include <ATen/ops/zeros_like.h>

#include <cmath>

#include "fulmar/networks/trainer.h"

namespace fulmar {

// Pushes every singular value of a matrix towards one by Newton-Schulz iteration. The coefficients
// trade an exact limit for a steep start: five rounds leave the values between 0.7 and 1.2.
inline at::Tensor orthogonalise(const at::Tensor& matrix, at::ScalarType precision) {
  const bool tall = matrix.size(0) > matrix.size(1);
  at::Tensor x = (matrix / (matrix.norm() + 1e-7)).to(precision);
  if (tall) x = x.t();
  for (int round = 0; round < 5; ++round) {
    const at::Tensor gram = x.mm(x.t());
    x = at::addmm(x, at::addmm(gram, gram, gram, -4.775, 2.0315), x, 3.4445);
  }
  return tall ? x.t() : x;
}

class Optimiser {
 public:
  Optimiser(const OptimiserOptions& options, at::ScalarType precision)
      : options_(options), precision_(precision) {}

  void add(const at::Tensor& value, bool by_muon) {
    value.set_requires_grad(true);
    parameters_.push_back(
        {value, at::zeros_like(value), by_muon ? at::Tensor() : at::zeros_like(value)});
  }

  // Applies and clears the gradients. `pace` scales both learning rates.
  void step(double pace) {
    const at::NoGradGuard no_gradients;
    ++steps_;
    for (Parameter& parameter : parameters_) {
      if (parameter.mean_square.defined()) {
        adam_step(parameter, pace * options_.adam_rate);
      } else {
        muon_step(parameter, pace * options_.muon_rate);
      }
      parameter.value.mutable_grad().reset();
    }
  }

 private:
  struct Parameter {
    at::Tensor value;
    at::Tensor momentum;
    at::Tensor mean_square;  // AdamW only.
  };

  void muon_step(Parameter& parameter, double rate) const {
    constexpr double kMomentum = 0.95;
    const at::Tensor& gradient = parameter.value.grad();
    parameter.momentum.lerp_(gradient, 1 - kMomentum);
    const at::Tensor ahead = gradient.lerp(parameter.momentum, kMomentum).flatten(1);
    parameter.value.mul_(1 - rate * options_.muon_weight_decay)
        .add_(orthogonalise(ahead, precision_).reshape(gradient.sizes()), -rate);
  }

  void adam_step(Parameter& parameter, double rate) const {
    constexpr double kMomentum = 0.9;
    constexpr double kMemory = 0.999;
    const at::Tensor& gradient = parameter.value.grad();
    parameter.momentum.lerp_(gradient, 1 - kMomentum);
    parameter.mean_square.lerp_(gradient.square(), 1 - kMemory);
    if (gradient.dim() > 1) parameter.value.mul_(1 - rate * options_.adam_weight_decay);
    const double unbias =
        std::sqrt(1 - std::pow(kMemory, steps_)) / (1 - std::pow(kMomentum, steps_));
    parameter.value.addcdiv_(parameter.momentum, parameter.mean_square.sqrt().add_(1e-8),
                             -rate * unbias);
  }

  OptimiserOptions options_;
  at::ScalarType precision_;
  std::vector<Parameter> parameters_;
  int steps_ = 0;
};

}  // namespace fulmar
