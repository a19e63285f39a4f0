#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace fulmar {

// A network is described once, as a graph of layers. The trainer runs it on LibTorch and the ONNX
// writer serialises it, so the two cannot drift apart.
enum class Operation {
  kInput,
  kConvolution,  // Without a bias: a batch norm follows.
  kBatchNorm,
  kRelu,
  kMaxPool,
  kGlobalAverage,
  kFlatten,
  kConcatenate,
  kDense,
  kDropout,
};

using LayerId = int;
using Shape = std::vector<std::int64_t>;

constexpr double kBatchNormEpsilon = 1e-5;

struct Layer {
  Operation operation = Operation::kInput;
  std::vector<LayerId> inputs;
  Shape shape;  // Of one example: channels, height and width, or a number of features.
  int kernel = 0;
  int stride = 1;
  int padding = 0;
  double drop_share = 0;
};

// Layers are kept in the order they run. Each method adds one and returns its id.
class Graph {
 public:
  LayerId input(const std::string& name, Shape shape);
  // Padded so that the output is the input's size over the stride.
  LayerId convolution(LayerId from, int channels, int kernel, int stride = 1);
  LayerId batch_norm(LayerId from);
  LayerId relu(LayerId from);
  LayerId max_pool(LayerId from);  // 2 x 2.
  LayerId global_average(LayerId from);
  LayerId flatten(LayerId from);
  LayerId concatenate(LayerId left, LayerId right);
  LayerId dense(LayerId from, int features);
  LayerId dropout(LayerId from, double share);

  [[nodiscard]] const Shape& shape(LayerId id) const { return layers[id].shape; }
  // Of a convolution's or dense layer's weight.
  [[nodiscard]] Shape weight_shape(LayerId id) const;
  [[nodiscard]] std::int64_t multiply_adds() const;

  std::vector<Layer> layers;
  std::map<std::string, LayerId> inputs;
  std::map<std::string, LayerId> outputs;

 private:
  LayerId append(Layer layer);
};

[[nodiscard]] std::int64_t element_count(const Shape& shape);

// Learnt values by layer, each array row-major. A convolution has its weight; a dense layer weight
// and bias; a batch norm scale, bias, running mean and running variance. Other layers have none.
using Weights = std::vector<std::vector<std::vector<float>>>;

}  // namespace fulmar
