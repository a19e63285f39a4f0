#include "fulmar/networks/trainer.h"

#include <gtest/gtest.h>

namespace fulmar {
namespace {

// On a GPU if there is one. No straight line separates these classes.
TEST(Trainer, LearnsExclusiveOrAndRepeatsItself) {
  Graph graph;
  LayerId x = graph.input("bits", {2});
  for (int depth = 0; depth < 2; ++depth) x = graph.relu(graph.batch_norm(graph.dense(x, 16)));
  graph.outputs["logits"] = graph.dense(x, 2);
  const Batch batch{4, {{"bits", {0, 0, 0, 1, 1, 0, 1, 1}}}, {0, 1, 1, 0}};
  const auto logits_after_training = [&] {
    constexpr int kSteps = 150;
    Trainer trainer(graph, {.seed = 1});
    for (int step = 0; step < kSteps; ++step) trainer.step(batch, (step + 0.5) / kSteps);
    return trainer.run(batch, "logits");
  };
  const std::vector<float> logits = logits_after_training();
  for (int example = 0; example < batch.size; ++example) {
    const std::int64_t truth = batch.classes[example];
    EXPECT_GT(logits[2 * example + truth] - logits[2 * example + 1 - truth], 1.5);
  }
  EXPECT_EQ(logits, logits_after_training());
}

}  // namespace
}  // namespace fulmar
