#include "fulmar/training/onnx_writer.h"

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "fulmar/core/version.h"

namespace fulmar {
namespace {

class OnnxGraph {
 public:
  explicit OnnxGraph(onnx::GraphProto& proto) : proto_(proto) {}

  void node(const char* type, const std::vector<std::string>& inputs, const std::string& output) {
    node_ = proto_.add_node();
    node_->set_op_type(type);
    for (const std::string& input : inputs) node_->add_input(input);
    node_->add_output(output);
  }

  // These three belong to the latest node.
  void integer(const char* name, int value) {
    attribute(name, onnx::AttributeProto::INT).set_i(value);
  }
  void real(const char* name, float value) {
    attribute(name, onnx::AttributeProto::FLOAT).set_f(value);
  }
  void window(const Layer& layer) {
    attribute("kernel_shape", onnx::AttributeProto::INTS).mutable_ints()->Resize(2, layer.kernel);
    attribute("strides", onnx::AttributeProto::INTS).mutable_ints()->Resize(2, layer.stride);
    attribute("pads", onnx::AttributeProto::INTS).mutable_ints()->Resize(4, layer.padding);
  }

  std::string constant(const Shape& shape, const std::vector<float>& values) {
    onnx::TensorProto& tensor = *proto_.add_initializer();
    tensor.set_name(fmt::format("constant{}", proto_.initializer_size()));
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    tensor.mutable_float_data()->Add(values.begin(), values.end());
    return tensor.name();
  }

 private:
  onnx::AttributeProto& attribute(const char* name, onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& added = *node_->add_attribute();
    added.set_name(name);
    added.set_type(type);
    return added;
  }

  onnx::GraphProto& proto_;
  onnx::NodeProto* node_ = nullptr;
};

void declare(onnx::ValueInfoProto& port, const std::string& name, const Shape& shape) {
  port.set_name(name);
  onnx::TypeProto::Tensor& type = *port.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("batch");
  for (const std::int64_t size : shape) type.mutable_shape()->add_dim()->set_dim_value(size);
}

std::string name_of(const Graph& graph, LayerId id) {
  for (const auto& [name, input] : graph.inputs) {
    if (input == id) return name;
  }
  return fmt::format("layer{}", id);
}

void write_layer(OnnxGraph& out, const Graph& graph, LayerId id, const Weights& weights) {
  const Layer& layer = graph.layers[id];
  std::vector<std::string> inputs;
  inputs.reserve(layer.inputs.size() + weights[id].size());
  for (const LayerId input : layer.inputs) inputs.push_back(name_of(graph, input));
  for (const std::vector<float>& values : weights[id]) {
    const bool is_weight = inputs.size() == 1 && layer.operation != Operation::kBatchNorm;
    inputs.push_back(
        out.constant(is_weight ? graph.weight_shape(id) : Shape{layer.shape[0]}, values));
  }
  const auto node = [&](const char* type) -> OnnxGraph& {
    out.node(type, inputs, name_of(graph, id));
    return out;
  };
  switch (layer.operation) {
    case Operation::kInput:
      break;
    case Operation::kConvolution:
      node("Conv").window(layer);
      break;
    case Operation::kBatchNorm:
      node("BatchNormalization").real("epsilon", kBatchNormEpsilon);
      break;
    case Operation::kRelu:
      node("Relu");
      break;
    case Operation::kMaxPool:
      node("MaxPool").window(layer);
      break;
    case Operation::kGlobalAverage:
      node("GlobalAveragePool");
      break;
    case Operation::kFlatten:
      node("Flatten");
      break;
    case Operation::kConcatenate:
      node("Concat").integer("axis", 1);
      break;
    case Operation::kDense:
      node("Gemm").integer("transB", 1);
      break;
    case Operation::kDropout:
      node("Identity");
      break;
  }
}

}  // namespace

std::string classifier_to_onnx(const Graph& graph, const Weights& weights, const ModelInfo& info) {
  onnx::ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  model.set_producer_name("fulmar");
  model.set_producer_version(version());
  for (const auto& [key, value] : to_metadata(info)) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }

  onnx::GraphProto& proto = *model.mutable_graph();
  proto.set_name(info.method);
  OnnxGraph out(proto);
  for (const auto& [name, id] : graph.inputs) declare(*proto.add_input(), name, graph.shape(id));
  for (LayerId id = 0; id < std::ssize(graph.layers); ++id) write_layer(out, graph, id, weights);

  const LayerId logits = graph.outputs.at("logits");
  const LayerId features = graph.outputs.at("features");
  const std::string temperature = out.constant({}, {static_cast<float>(info.temperature)});
  out.node("Div", {name_of(graph, logits), temperature}, "calibrated");
  out.node("Softmax", {"calibrated"}, kProbabilitiesOutput);
  out.node("LpNormalization", {name_of(graph, features)}, kEmbeddingOutput);
  declare(*proto.add_output(), kProbabilitiesOutput, graph.shape(logits));
  declare(*proto.add_output(), kEmbeddingOutput, graph.shape(features));
  return model.SerializeAsString();
}

}  // namespace fulmar
