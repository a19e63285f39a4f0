#include "fulmar/networks/graph.h"

#include <functional>
#include <numeric>

namespace fulmar {

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

LayerId Graph::append(Layer layer) {
  layers.push_back(std::move(layer));
  return static_cast<LayerId>(layers.size()) - 1;
}

LayerId Graph::input(const std::string& name, Shape shape) {
  return inputs[name] = append({Operation::kInput, {}, std::move(shape)});
}

LayerId Graph::convolution(LayerId from, int channels, int kernel, int stride) {
  const int padding = (kernel - stride + 1) / 2;
  const auto side = [&](int axis) {
    return (shape(from)[axis] + 2 * padding - kernel) / stride + 1;
  };
  return append(
      {Operation::kConvolution, {from}, {channels, side(1), side(2)}, kernel, stride, padding});
}

LayerId Graph::batch_norm(LayerId from) {
  return append({Operation::kBatchNorm, {from}, shape(from)});
}

LayerId Graph::relu(LayerId from) { return append({Operation::kRelu, {from}, shape(from)}); }

LayerId Graph::max_pool(LayerId from) {
  const Shape& size = shape(from);
  return append({Operation::kMaxPool, {from}, {size[0], size[1] / 2, size[2] / 2}, 2, 2});
}

LayerId Graph::global_average(LayerId from) {
  return flatten(append({Operation::kGlobalAverage, {from}, {shape(from)[0], 1, 1}}));
}

LayerId Graph::flatten(LayerId from) {
  return append({Operation::kFlatten, {from}, {element_count(shape(from))}});
}

LayerId Graph::concatenate(LayerId left, LayerId right) {
  Shape joined = shape(left);
  joined[0] += shape(right)[0];
  return append({Operation::kConcatenate, {left, right}, joined});
}

LayerId Graph::dense(LayerId from, int features) {
  return append({Operation::kDense, {from}, {features}});
}

LayerId Graph::dropout(LayerId from, double share) {
  return append({.operation = Operation::kDropout,
                 .inputs = {from},
                 .shape = shape(from),
                 .drop_share = share});
}

Shape Graph::weight_shape(LayerId id) const {
  const Layer& layer = layers[id];
  Shape size = {layer.shape[0], shape(layer.inputs[0])[0]};
  if (layer.operation == Operation::kConvolution) size.insert(size.end(), 2, layer.kernel);
  return size;
}

std::int64_t Graph::multiply_adds() const {
  std::int64_t total = 0;
  for (LayerId id = 0; id < std::ssize(layers); ++id) {
    const Layer& layer = layers[id];
    if (layer.operation != Operation::kConvolution && layer.operation != Operation::kDense)
      continue;
    total += element_count(weight_shape(id)) * element_count(layer.shape) / layer.shape[0];
  }
  return total;
}

}  // namespace fulmar
