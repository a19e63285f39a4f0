#pragma once

#include <string>

#include "fulmar/infer/model_info.h"
#include "fulmar/networks/graph.h"

namespace fulmar {

// The bytes of a plain ONNX file (opset 17). Its outputs are the softmax of the graph's "logits"
// over the temperature, and the graph's "features" scaled to unit length.
[[nodiscard]] std::string classifier_to_onnx(const Graph& graph, const Weights& weights,
                                             const ModelInfo& info);

}  // namespace fulmar
