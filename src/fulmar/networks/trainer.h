#pragma once

#include <memory>
#include <string>

#include "fulmar/networks/graph.h"

namespace fulmar {

// Matrices inside the network are moved by Muon (momentum, orthogonalised, so that every direction
// learns at one pace; Jordan et al. 2024). The first and last layers, biases and norms use AdamW.
struct OptimiserOptions {
  double muon_rate = 0.02;
  double muon_weight_decay = 0.03;
  double adam_rate = 0.003;
  double adam_weight_decay = 0.05;
  double label_smoothing = 0.1;
};

struct TrainerOptions {
  OptimiserOptions optimiser;
  bool use_gpu = true;  // If LibTorch was built with CUDA and finds a device.
  int threads = 1;
  std::uint64_t seed = 0;
};

// Examples one after another, each row-major.
struct Batch {
  std::int64_t size = 0;
  std::map<std::string, std::vector<float>> inputs;  // By the graph's input names.
  std::vector<std::int64_t> classes;
};

// A graph with weights on a device. Keeps LibTorch's headers out of the rest of the program.
class Trainer {
 public:
  Trainer(const Graph& graph, const TrainerOptions& options);
  ~Trainer();

  // One optimiser step on the cross-entropy of the output "logits". `completed`, from 0 to 1, sets
  // the learning rate: a short warm-up, then a straight line to zero.
  void step(const Batch& batch, double completed);
  // The mean over the steps since it was last taken.
  [[nodiscard]] double take_loss();

  // One output in full precision, without dropout and with the running batch statistics.
  [[nodiscard]] std::vector<float> run(const Batch& batch, const std::string& output);

  [[nodiscard]] Weights weights() const;
  [[nodiscard]] std::string device() const;  // Such as "the CPU in bfloat16".

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fulmar
