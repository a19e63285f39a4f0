#include "fulmar/training/onnx_writer.h"

#include <opencv2/core.hpp>

#include "fulmar/core/random.h"
#include "fulmar/infer/onnx_session.h"
#include "fulmar/networks/trainer.h"
#include "fulmar/training/methods.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

constexpr int kClasses = 3;

// Noise whose level depends on the class.
Batch batch_for(const Graph& graph, int size) {
  Random random(1);
  Batch batch{.size = size};
  for (int example = 0; example < size; ++example) {
    batch.classes.push_back(example % kClasses);
    for (const auto& [name, id] : graph.inputs) {
      for (auto left = element_count(graph.shape(id)); left > 0; --left) {
        batch.inputs[name].push_back(random.normal(0.3 * batch.classes.back(), 0.2));
      }
    }
  }
  return batch;
}

class OnnxWriter : public ::testing::TestWithParam<const char*> {};

TEST_P(OnnxWriter, AnswersAsLibTorchDoes) {
  const ModelInfo info{
      .method = GetParam(), .crop = crop_format(GetParam(), true), .temperature = 0.5};
  const Graph graph = classifier_graph(info.method, info.crop, kClasses);
  const Batch batch = batch_for(graph, 4);
  Trainer trainer(graph, {.use_gpu = false});
  for (int step = 0; step < 2; ++step) trainer.step(batch, 0.5);

  const OnnxSession session(classifier_to_onnx(graph, trainer.weights(), info));
  const OnnxSession::Arrays outputs = session.run(batch.inputs);
  const auto rows = [&](const std::vector<float>& values) {
    return cv::Mat(values, true).reshape(1, batch.size);
  };
  cv::Mat probabilities;
  cv::exp(rows(trainer.run(batch, "logits")) / info.temperature, probabilities);
  const cv::Mat embedding = rows(trainer.run(batch, "features"));
  for (int row = 0; row < batch.size; ++row) {
    cv::normalize(probabilities.row(row), probabilities.row(row), 1, 0, cv::NORM_L1);
    cv::normalize(embedding.row(row), embedding.row(row));
  }
  EXPECT_LT(cv::norm(rows(outputs.at(kProbabilitiesOutput)), probabilities, cv::NORM_INF), 1e-5);
  EXPECT_LT(cv::norm(rows(outputs.at(kEmbeddingOutput)), embedding, cv::NORM_INF), 1e-5);
}

INSTANTIATE_TEST_SUITE_P(Methods, OnnxWriter, ::testing::Values("compact", "ailaron"));

TEST(Methods, AilaronsNetworkHasItsKnownCost) {
  const Graph graph = classifier_graph("ailaron", crop_format("ailaron", false), 121);
  EXPECT_EQ(std::lround(graph.multiply_adds() / 1e6), 276);
}

}  // namespace
}  // namespace fulmar
