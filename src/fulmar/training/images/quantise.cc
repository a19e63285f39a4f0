#include "fulmar/training/images/quantise.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "fulmar/networks/graph.h"

namespace fulmar {
namespace {

using Names = std::vector<std::string>;
using Node = onnx::NodeProto;

constexpr float kLargestWeight = 63;

struct ByteRange {
  float scale = 1;
  int zero = 0;
};

class Quantiser {
 public:
  Quantiser(const std::string& bytes, OutputMaps outputs) {
    model_.ParseFromString(bytes);
    for (onnx::TensorProto& tensor : *graph().mutable_initializer())
      constants_[tensor.name()] = &tensor;
    nodes_.assign(graph().node().begin(), graph().node().end());
    fold_batch_norms();
    regroup_stems();
    choose_values(outputs);
  }

  // Between the largest of all examples and the usual largest: one glint should not coarsen it all.
  void measure(const std::vector<OnnxSession::Tensors>& examples) {
    onnx::ModelProto probe = model_;
    probe.mutable_graph()->mutable_node()->Assign(nodes_.begin(), nodes_.end());
    for (const std::string& name : inner_) probe.mutable_graph()->add_output()->set_name(name);
    const OnnxSession session(probe.SerializeAsString());
    std::map<std::string, std::array<float, 4>> reaches;  // Down and up: the mean and the most.
    for (const OnnxSession::Tensors& example : examples) {
      for (const auto& [name, tensor] : session.run_shaped(example)) {
        const auto [low, high] = std::ranges::minmax(tensor.values);
        std::array<float, 4>& reach = reaches[name];
        reach = {reach[0] + std::max(-low, 0.0F) / examples.size(), std::max(reach[1], -low),
                 reach[2] + std::max(high, 0.0F) / examples.size(), std::max(reach[3], high)};
      }
    }
    for (const auto& [name, reach] : reaches) {
      const float down = (reach[0] + reach[1]) / 2;
      const float scale = std::max(down + (reach[2] + reach[3]) / 2, 1e-6F) / 255;
      ranges_[name] = {scale, static_cast<int>(std::lround(down / scale))};
    }
  }

  std::string rewrite() {
    graph().clear_node();
    for (Node& node : nodes_) {
      const std::string output = node.output(0);
      const bool has_bytes = bytes_.contains(node.input(0));
      if (node.op_type() == "MaxPool" || node.op_type() == "Resize")
        ranges_[output] = ranges_[node.input(0)];
      if (node.op_type() == "Conv" && has_bytes && inner_.contains(output)) quantise_weights(node);
      for (std::string& input : *node.mutable_input()) {
        if (!bytes_.contains(input)) continue;
        input = node.op_type() == "Shape" ? bytes_.at(input)
                                          : with_range("DequantizeLinear", bytes_.at(input), input);
      }
      *graph().add_node() = node;
      if (inner_.contains(output) && !before_relu_.contains(output)) {
        bytes_[output] = with_range("QuantizeLinear", output, output);
      }
    }
    std::set<std::string> used;
    for (const Node& node : graph().node()) used.insert(node.input().begin(), node.input().end());
    auto& constants = *graph().mutable_initializer();
    constants.erase(std::remove_if(constants.begin(), constants.end(),
                                   [&](const auto& each) { return !used.contains(each.name()); }),
                    constants.end());
    return model_.SerializeAsString();
  }

 private:
  onnx::GraphProto& graph() { return *model_.mutable_graph(); }

  // Each follows a convolution without a bias that nothing else reads.
  void fold_batch_norms() {
    for (std::size_t at = 1; at < nodes_.size(); ++at) {
      const Node& norm = nodes_[at];
      if (norm.op_type() != "BatchNormalization") continue;
      Node& convolution = nodes_[at - 1];
      auto& weights = *constants_.at(convolution.input(1))->mutable_float_data();
      auto& biases = *constants_.at(norm.input(2))->mutable_float_data();
      const int fan_in = weights.size() / biases.size();
      for (int channel = 0; channel < biases.size(); ++channel) {
        const auto part = [&](int which) {
          return constants_.at(norm.input(which))->float_data(channel);
        };
        const float gain = part(1) / std::sqrt(part(4) + kBatchNormEpsilon);
        biases[channel] -= gain * part(3);
        for (int each = 0; each < fan_in; ++each) weights[channel * fan_in + each] *= gain;
      }
      convolution.add_input(norm.input(2));
      convolution.set_output(0, norm.output(0));
    }
    std::erase_if(nodes_, [](const Node& node) { return node.op_type() == "BatchNormalization"; });
  }

  // Integer kernels crawl on three channels. So the layer that standardises the colours also lays
  // each square of 2 x 2 pixels out as channels, and the ResNet's 7 x 7 stem with a stride of 2
  // becomes the same sum as a 4 x 4 convolution of those.
  void regroup_stems() {
    constexpr int kColours = 3;
    constexpr int kChannels = 4 * kColours;
    constexpr int kStemSide = 7;
    for (Node& colours : nodes_) {
      if (colours.op_type() != "Conv" || colours.input(0) != graph().input(0).name()) continue;
      Node& stem = *std::ranges::find(nodes_, colours.output(0),
                                      [](const Node& node) { return node.input(0); });
      const auto& gains = constants_.at(colours.input(1))->float_data();
      const auto& offsets = constants_.at(colours.input(2))->float_data();
      const onnx::TensorProto& weights = *constants_.at(stem.input(1));
      const int filters = weights.dims(0);
      std::vector<float> picks(std::size_t{kChannels} * kColours * 4);
      std::vector<float> shifts(kChannels);
      std::vector<float> taps(std::size_t{16} * filters * kChannels);
      for (int channel = 0; channel < kChannels; ++channel) {
        const int colour = channel / 4;
        const int corner = channel % 4;
        picks[(channel * kColours + colour) * 4 + corner] = gains[colour * kColours + colour];
        shifts[channel] = offsets[colour];
        for (int at = 0; at < 16 * filters; ++at) {
          const int filter = at / 16;
          const int y = at % 16 / 4 * 2 + corner / 2 - 1;
          const int x = at % 4 * 2 + corner % 2 - 1;
          if (x < 0 || y < 0) continue;
          taps[(filter * kChannels + channel) * 16 + at % 16] =
              weights.float_data(((filter * kColours + colour) * kStemSide + y) * kStemSide + x);
        }
      }
      refill(colours.input(1), {kChannels, kColours, 2, 2}, picks);
      refill(colours.input(2), {kChannels}, shifts);
      refill(stem.input(1), {filters, kChannels, 4, 4}, taps);
      set_attributes(colours, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}});
      set_attributes(stem, {{"kernel_shape", {4, 4}}, {"strides", {1, 1}}, {"pads", {2, 2, 1, 1}}});
    }
  }

  void refill(const std::string& name, const TensorShape& shape, const std::vector<float>& values) {
    constants_.at(name)->mutable_dims()->Assign(shape.begin(), shape.end());
    constants_.at(name)->mutable_float_data()->Assign(values.begin(), values.end());
  }

  static void set_attributes(Node& node, const std::map<std::string, TensorShape>& lists) {
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (const auto list = lists.find(attribute.name()); list != lists.end()) {
        attribute.mutable_ints()->Assign(list->second.begin(), list->second.end());
      }
    }
  }

  // The maps that lead to a further convolution.
  void choose_values(OutputMaps outputs) {
    for (const auto& output : graph().output()) {
      if (outputs == OutputMaps::kRounded && output.type().tensor_type().shape().dim_size() == 4) {
        inner_.insert(std::ranges::find(nodes_, output.name(), [](const Node& node) {
                        return node.output(0);
                      })->input(0));
      }
    }
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      const std::string& type = node->op_type();
      if (type != "Conv" && !inner_.contains(node->output(0))) continue;
      inner_.insert(node->input(0));
      if (type == "Add") inner_.insert(node->input(1));
      if (type == "Relu") before_relu_.insert(node->input(0));
    }
    for (const auto& input : graph().input()) inner_.erase(input.name());
  }

  template <class T>
  std::string constant(onnx::TensorProto::DataType type, const TensorShape& shape,
                       const std::vector<T>& values) {
    onnx::TensorProto& tensor = *graph().add_initializer();
    tensor.set_name("quantised" + std::to_string(graph().initializer_size()));
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    tensor.set_raw_data(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    return tensor.name();
  }

  Node& add_node(const char* type, const Names& inputs) {
    Node& node = *graph().add_node();
    node.set_op_type(type);
    for (const std::string& input : inputs) node.add_input(input);
    node.add_output("step" + std::to_string(graph().node_size()));
    return node;
  }

  std::string with_range(const char* type, const std::string& input, const std::string& value) {
    const auto [scale, zero] = ranges_.at(value);
    return add_node(type,
                    {input, constant<float>(onnx::TensorProto::FLOAT, {}, {scale}),
                     constant(onnx::TensorProto::UINT8, {}, std::vector<std::uint8_t>(1, zero))})
        .output(0);
  }

  template <class T>
  std::string by_channel(onnx::TensorProto::DataType type, const onnx::TensorProto& tensor,
                         const std::vector<float>& scales) {
    std::vector<T> steps(tensor.float_data_size());
    // Neighbouring cells of a map are alike, so rounding errors cancel if each tap of a kernel
    // makes up for those before it. That leaves a third of the error in the outputs.
    const std::size_t taps = tensor.dims_size() == 4 ? tensor.dims(2) * tensor.dims(3) : 1;
    double owed = 0;
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (at % taps == 0) owed = 0;
      owed += tensor.float_data(at) / scales[at * scales.size() / steps.size()];
      steps[at] = static_cast<T>(std::lround(owed));
      owed -= steps[at];
    }
    const TensorShape channels{std::ssize(scales)};
    Node& node = add_node("DequantizeLinear",
                          {constant(type, {tensor.dims().begin(), tensor.dims().end()}, steps),
                           constant(onnx::TensorProto::FLOAT, channels, scales),
                           constant(type, channels, std::vector<T>(scales.size()))});
    onnx::AttributeProto& axis = *node.add_attribute();
    axis.set_name("axis");
    axis.set_type(onnx::AttributeProto::INT);
    axis.set_i(0);
    return node.output(0);
  }

  void quantise_weights(Node& convolution) {
    const onnx::TensorProto& weights = *constants_.at(convolution.input(1));
    const onnx::TensorProto& biases = *constants_.at(convolution.input(2));
    const float input_scale = ranges_.at(convolution.input(0)).scale;
    std::vector<float> scales(biases.float_data_size());
    std::vector<float> bias_scales(scales.size());
    const int fan_in = weights.float_data_size() / biases.float_data_size();
    for (int channel = 0; channel < std::ssize(scales); ++channel) {
      // A dead channel's bias must still fit in 32 bits.
      float& scale = scales[channel] =
          std::abs(biases.float_data(channel)) / input_scale * 1e-8F + 1e-12F;
      for (int each = 0; each < fan_in; ++each) {
        scale =
            std::max(scale, std::abs(weights.float_data(channel * fan_in + each)) / kLargestWeight);
      }
      bias_scales[channel] = scale * input_scale;
    }
    convolution.set_input(1, by_channel<std::int8_t>(onnx::TensorProto::INT8, weights, scales));
    convolution.set_input(2,
                          by_channel<std::int32_t>(onnx::TensorProto::INT32, biases, bias_scales));
  }

  onnx::ModelProto model_;
  std::vector<Node> nodes_;
  std::map<std::string, onnx::TensorProto*> constants_;
  std::set<std::string> inner_;
  std::set<std::string> before_relu_;  // Rounded only after it, which halves their range.
  std::map<std::string, ByteRange> ranges_;
  std::map<std::string, std::string> bytes_;  // The name of each inner value in 8 bits.
};

}  // namespace

std::string quantise_model(const std::string& model_bytes,
                           const std::vector<OnnxSession::Tensors>& examples, OutputMaps outputs) {
  Quantiser quantiser(model_bytes, outputs);
  quantiser.measure(examples);
  return quantiser.rewrite();
}

}  // namespace fulmar
