#include "fulmar/training/onnx_writer.h"

#include <opencv2/core.hpp>

#include "fulmar/core/random.h"
#include "fulmar/core/softmax.h"
#include "fulmar/infer/onnx_session.h"
#include "fulmar/networks/trainer.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

Batch noise_for(const Graph& graph) {
  Random random(1);
  Batch batch{.size = 3};
  for (const auto& [name, id] : graph.inputs) {
    batch.inputs[name].resize(batch.size * element_count(graph.shape(id)));
    for (float& value : batch.inputs[name]) value = random.uniform();
  }
  // Pulls every output towards one.
  batch.loss = [](const NamedArrays& outputs, NamedArrays& gradients) {
    for (const auto& [name, values] : outputs) {
      for (const float value : values) gradients[name].push_back(value - 1);
    }
    return 0;
  };
  return batch;
}

double largest_gap(const std::vector<float>& left, const std::vector<float>& right) {
  return cv::norm(left, right, cv::NORM_INF);
}

Graph with_every_layer() {
  Graph graph;
  const LayerId image = graph.input(kImageInput, {3, 12, 20});
  const LayerId fine = graph.relu(graph.batch_norm(graph.convolution(image, 8, 4, 2)));
  LayerId x = graph.silu(graph.convolution(fine, {8, 3, 1, 4, 2, true}));
  x = graph.max_pool(graph.multiply(x, graph.sigmoid(fine)), 3, 2, 1);
  graph.outputs["map"] =
      graph.concatenate({graph.resize(x, fine), graph.resize(x, fine, Resampling::kLinear),
                         graph.resize(x, fine, Resampling::kCubic)});
  const LayerId places =
      graph.parameter({8, 1, 2}, {1, 2, 3, 4, 5, 6, 7, 8, 0, 1, 0, 1, 0, 1, 0, 1});
  LayerId tokens = graph.tokens(graph.add(x, graph.resize(places, x, Resampling::kCubic)));
  tokens = graph.gelu(graph.attention(graph.dense(graph.layer_norm(tokens), 24), 2));
  graph.outputs["features"] = graph.concatenate({graph.class_token(tokens),
                                                 graph.global_average(graph.token_map(tokens, x)),
                                                 graph.input(kSizeInput, {2})});
  graph.outputs["logits"] = graph.dense(graph.dropout(graph.outputs["features"], 0.2), 3);
  return graph;
}

TEST(OnnxWriter, EveryLayerAnswersAsInLibTorch) {
  const Graph graph = with_every_layer();
  const Batch batch = noise_for(graph);
  Trainer trainer(graph, {.use_gpu = false});
  for (int step = 0; step < 3; ++step) trainer.step(batch, 1);
  const auto outputs = OnnxSession(graph_to_onnx(trainer.graph(), {})).run(batch.inputs);
  for (const auto& [name, values] : trainer.run(batch, graph.output_names(), Arithmetic::kExact)) {
    EXPECT_LT(largest_gap(outputs.at(name), values), 1e-5) << name;
  }
}

TEST(OnnxWriter, AClassifierAveragesItsViewsAndIsCalibrated) {
  const Graph graph = with_every_layer();
  Batch batch = noise_for(graph);
  Trainer trainer(graph, {.use_gpu = false});
  const ModelInfo info{.views = 2, .temperature = 0.5};
  const auto outputs = OnnxSession(classifier_to_onnx(trainer.graph(), info)).run(batch.inputs);

  const auto rows = [&](const char* name) {
    return cv::Mat(trainer.run(batch, {name}, Arithmetic::kExact).at(name), true).reshape(1, 3);
  };
  cv::Mat logits = rows("logits");
  cv::Mat embedding = rows("features");
  std::vector<float>& image = batch.inputs[kImageInput];
  for (auto plane = image.begin(); plane != image.end(); plane += 240) {
    std::reverse(plane, plane + 240);
  }
  logits = (logits + rows("logits")) / 2 / info.temperature;
  embedding += rows("features");
  for (int row = 0; row < batch.size; ++row) {
    softmax({logits.ptr<float>(row), 3});
    cv::normalize(embedding.row(row), embedding.row(row));
  }
  EXPECT_LT(largest_gap(outputs.at(kProbabilitiesOutput), logits.reshape(1, 1)), 1e-5);
  EXPECT_LT(largest_gap(outputs.at(kEmbeddingOutput), embedding.reshape(1, 1)), 1e-5);
}

}  // namespace
}  // namespace fulmar
