#include "fulmar/networks/trainer.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <utility>

#include "fulmar/networks/optimiser.h"

namespace fulmar {
namespace {

constexpr double kWarmUpShare = 0.03;

// Without instructions for it, bfloat16 is slower than float32.
at::ScalarType fastest_precision(at::Device device) {
  if (device.is_cuda()) return at::kBFloat16;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bf16")) return at::kBFloat16;
#endif
  return at::kFloat;
}

at::Tensor channels_last(const at::Tensor& tensor) {
  return tensor.dim() == 4 ? tensor.contiguous(at::MemoryFormat::ChannelsLast) : tensor;
}

std::vector<float> values_of(const at::Tensor& tensor) {
  const at::Tensor plain = tensor.detach().to(at::kCPU, at::kFloat).contiguous();
  return {plain.const_data_ptr<float>(), plain.const_data_ptr<float>() + plain.numel()};
}

// In the order that Weights documents.
std::vector<at::Tensor> initial_tensors(const Graph& graph, LayerId id) {
  const std::int64_t width = graph.shape(id)[0];
  const auto random_weight = [&] {
    const Shape shape = graph.weight_shape(id);
    const double bound = std::sqrt(static_cast<double>(width) / element_count(shape));
    return channels_last(at::empty(shape).uniform_(-bound, bound));
  };
  switch (graph.layers[id].operation) {
    case Operation::kConvolution:
      return {random_weight()};
    case Operation::kDense:
      return {random_weight(), at::zeros(width)};
    case Operation::kBatchNorm:
      return {at::ones(width), at::zeros(width), at::zeros(width), at::ones(width)};
    default:
      return {};
  }
}

}  // namespace

struct Trainer::State {
  Graph graph;
  TrainerOptions options;
  at::Device device =
      options.use_gpu && at::hasCUDA() && at::getNumGPUs() > 0 ? at::kCUDA : at::kCPU;
  at::ScalarType precision = fastest_precision(device);  // Of the arithmetic; weights stay float32.
  Optimiser optimiser{options.optimiser, precision};
  std::vector<std::vector<at::Tensor>> tensors;  // By layer.
  at::Tensor loss_sum;
  int loss_count = 0;

  [[nodiscard]] at::Tensor apply(LayerId id, const std::vector<at::Tensor>& results,
                                 bool training) const {
    const Layer& layer = graph.layers[id];
    const at::Tensor& x = results[layer.inputs.front()];
    const at::Tensor& other = results[layer.inputs.back()];
    const std::vector<at::Tensor>& own = tensors[id];
    switch (layer.operation) {
      case Operation::kConvolution:
        return at::conv2d(x, own[0].to(x.dtype()), {}, layer.stride, layer.padding);
      case Operation::kBatchNorm:
        return at::batch_norm(x, own[0], own[1], own[2], own[3], training, 0.1, kBatchNormEpsilon,
                              true);
      case Operation::kRelu:
        return x.relu();
      case Operation::kMaxPool:
        return at::max_pool2d(x, layer.kernel, layer.stride);
      case Operation::kGlobalAverage:
        return x.mean({2, 3}, true);
      case Operation::kFlatten:
        return x.flatten(1);
      case Operation::kConcatenate:
        return at::cat({x, other}, 1);
      case Operation::kDense:
        return at::linear(x, own[0].to(x.dtype()), own[1].to(x.dtype()));
      case Operation::kDropout:
        return at::dropout(x, layer.drop_share, training);
      case Operation::kInput:
        break;
    }
    return {};
  }

  [[nodiscard]] at::Tensor forward(const Batch& batch, const std::string& output,
                                   bool training) const {
    std::vector<at::Tensor> results(graph.layers.size());
    for (const auto& [name, id] : graph.inputs) {
      Shape shape = graph.shape(id);
      shape.insert(shape.begin(), batch.size);
      const at::Tensor values = at::tensor(batch.inputs.at(name)).view(shape).to(device);
      // A copy, so that the strides of a grey image also say channels-last.
      const auto layout =
          shape.size() == 4 ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Contiguous;
      results[id] = values.to(training ? precision : at::kFloat, false, true, layout);
    }
    const LayerId last = graph.outputs.at(output);
    for (LayerId id = 0; id <= last; ++id) {
      if (!results[id].defined()) results[id] = apply(id, results, training);
    }
    return results[last].to(at::kFloat);
  }
};

Trainer::Trainer(const Graph& graph, const TrainerOptions& options)
    : state_(std::make_unique<State>(graph, options)) {
  at::set_num_threads(options.threads);
  at::manual_seed(options.seed);
  for (LayerId id = 0; id < std::ssize(graph.layers); ++id) {
    std::vector<at::Tensor>& own = state_->tensors.emplace_back(initial_tensors(graph, id));
    for (at::Tensor& tensor : own) tensor = tensor.to(state_->device);
    if (own.empty()) continue;
    const bool inner = graph.layers[graph.layers[id].inputs[0]].operation != Operation::kInput &&
                       id != graph.outputs.at("logits");
    state_->optimiser.add(own[0], inner && own[0].dim() > 1);
    if (own.size() > 1) state_->optimiser.add(own[1], false);
  }
}

Trainer::~Trainer() = default;

void Trainer::step(const Batch& batch, double completed) {
  State& state = *state_;
  const at::Tensor classes = at::tensor(batch.classes).to(state.device);
  const at::Tensor loss =
      at::cross_entropy_loss(state.forward(batch, "logits", true), classes, {}, at::Reduction::Mean,
                             -100, state.options.optimiser.label_smoothing);
  loss.backward();
  state.optimiser.step(std::min(completed / kWarmUpShare, (1 - completed) / (1 - kWarmUpShare)));
  // Summed on the device: reading each loss would make a GPU wait.
  state.loss_sum = state.loss_count++ == 0 ? loss.detach() : state.loss_sum + loss.detach();
}

double Trainer::take_loss() {
  const int count = std::exchange(state_->loss_count, 0);
  return count == 0 ? 0 : state_->loss_sum.item<double>() / count;
}

std::vector<float> Trainer::run(const Batch& batch, const std::string& output) {
  const at::NoGradGuard no_gradients;
  return values_of(state_->forward(batch, output, false));
}

Weights Trainer::weights() const {
  Weights weights;
  for (const std::vector<at::Tensor>& own : state_->tensors) {
    std::ranges::transform(own, std::back_inserter(weights.emplace_back()), values_of);
  }
  return weights;
}

std::string Trainer::device() const {
  return std::string(state_->device.is_cuda() ? "a CUDA GPU" : "the CPU") +
         (state_->precision == at::kBFloat16 ? " in bfloat16" : " in float32");
}

}  // namespace fulmar
