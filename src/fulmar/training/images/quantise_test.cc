#include "fulmar/training/images/quantise.h"

#include <opencv2/core.hpp>

#include "fulmar/core/random.h"
#include "fulmar/networks/trainer.h"
#include "fulmar/training/onnx_writer.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

// As a ResNet begins, with random weights.
std::string small_network() {
  Graph graph;
  graph.free_size = true;
  const LayerId colours = graph.convolution(graph.input("image", {3, 32, 32}),
                                            {.channels = 3, .kernel = 1, .bias = true});
  graph.set_weight(colours, 0, {2, 0, 0, 0, 3, 0, 0, 0, 4});
  graph.set_weight(colours, 1, {-0.5, -2, -1});
  const LayerId stem = graph.relu(graph.batch_norm(
      graph.convolution(colours, {.channels = 16, .kernel = 7, .stride = 2, .padding = 3})));
  graph.outputs["map"] = graph.convolution(stem, {.channels = 4, .kernel = 1, .bias = true});
  return graph_to_onnx(Trainer(graph, {.use_gpu = false}).graph(), {});
}

TEST(Quantise, IntegersAnswerNearlyAsFloatsDo) {
  OnnxSession::Tensors input{
      {"image", {{1, 3, 32, 64}, std::vector<float>(std::size_t{3} * 32 * 64)}}};
  Random random(1);
  for (float& value : input["image"].values) value = random.uniform();
  const std::string model = small_network();
  const OnnxSession::Tensor exact = OnnxSession(model).run_shaped(input).at("map");
  for (const OutputMaps outputs : {OutputMaps::kExact, OutputMaps::kRounded}) {
    const OnnxSession::Tensor rough =
        OnnxSession(quantise_model(model, {input}, outputs)).run_shaped(input).at("map");
    ASSERT_EQ(rough.shape, exact.shape);
    const double error = cv::norm(rough.values, exact.values, cv::NORM_RELATIVE | cv::NORM_L2);
    EXPECT_GT(error, 0);
    EXPECT_LT(error, 0.03);
  }
}

}  // namespace
}  // namespace fulmar
