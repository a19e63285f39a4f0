#include "fulmar/training/onnx_reader.h"

#include <algorithm>

#include "fulmar/core/checked_json.h"
#include "fulmar/core/error.h"
#include "fulmar/training/onnx_graph.h"

namespace fulmar {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Convolution, channels, kernel, stride, groups, dilation, bias,
                                   padding)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layer, operation, inputs, shape, window, heads, resampling,
                                   drop_share, pace, pretrained, fixed_statistics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Graph, layers, inputs, outputs)

namespace {

using Json = CheckedJson;

bool is_sound(const Graph& graph, LayerId id) {
  const Layer& layer = graph.layers[id];
  const Operation operation = layer.operation;
  const bool starts = operation == Operation::kInput || operation == Operation::kParameter;
  const bool joins = operation == Operation::kAdd || operation == Operation::kMultiply ||
                     operation == Operation::kResize || operation == Operation::kTokenMap;
  const int arity = starts ? 0 : joins ? 2 : 1;
  return operation >= Operation::kInput && operation <= Operation::kTokenMap &&
         std::ssize(layer.inputs) >= arity && !layer.shape.empty() && layer.shape.size() <= 3 &&
         std::ranges::all_of(layer.shape,
                             [](std::int64_t size) { return size > 0 && size < 65536; }) &&
         std::ranges::all_of(layer.inputs, [&](LayerId from) { return from >= 0 && from < id; }) &&
         layer.window.groups > 0;
}

Graph read_network(const ModelInfo& info) {
  Graph graph;
  try {
    Json::parse(info.network).get_to(graph);
  } catch (const Json::exception&) {
    throw Error("it does not describe its layers, so training cannot go on from it");
  }
  const auto known = [&](const auto& port) {
    return port.second >= 0 && port.second < std::ssize(graph.layers);
  };
  const auto answers = [&](const char* output, std::int64_t count) {
    if (!graph.outputs.contains(output)) return count == 0;
    const Layer& last = graph.layers[graph.outputs.at(output)];
    return last.operation == Operation::kDense && last.shape == TensorShape{count};
  };
  bool sound =
      std::ranges::all_of(graph.inputs, known) && std::ranges::all_of(graph.outputs, known);
  for (LayerId id = 0; sound && id < std::ssize(graph.layers); ++id) sound = is_sound(graph, id);
  if (!sound || !graph.outputs.contains("features") ||
      !answers("logits", std::ssize(info.classes)) ||
      !answers("tag_logits", std::ssize(info.tags))) {
    throw Error("the description of its layers is damaged");
  }
  return graph;
}

}  // namespace

std::string describe_network(const Graph& graph) { return Json(graph).dump(); }

SavedClassifier classifier_from_onnx(std::string_view bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromArray(bytes.data(), bytes.size())) throw Error("it is not an ONNX file");
  ModelMetadata metadata;
  for (const auto& entry : model.metadata_props()) metadata[entry.key()] = entry.value();
  SavedClassifier saved{from_metadata(metadata)};
  Graph& graph = saved.graph = read_network(saved.info);

  std::map<std::string, const onnx::TensorProto*> arrays;
  for (const auto& tensor : model.graph().initializer()) arrays[tensor.name()] = &tensor;
  const std::vector<bool> needed = graph.needed_for(graph.output_names());
  for (LayerId id = 0; id < std::ssize(graph.layers); ++id) {
    const std::vector<TensorShape> shapes = graph.weight_shapes(id);
    for (std::size_t which = 0; needed[id] && which < shapes.size(); ++which) {
      const onnx::TensorProto* array = arrays[weight_name(id, which)];
      if (array == nullptr || array->float_data_size() != element_count(shapes[which])) {
        throw Error("its weights do not fit its layers");
      }
      graph.set_weight(id, which, {array->float_data().begin(), array->float_data().end()});
    }
  }
  return saved;
}

}  // namespace fulmar
