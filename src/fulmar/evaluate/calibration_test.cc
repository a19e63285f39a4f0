#include "fulmar/evaluate/calibration.h"

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

TEST(Calibration, RecoversTheFactorOfOverconfidence) {
  Random random(1);
  std::vector<float> logits;
  std::vector<int> truths;
  for (int i = 0; i < 20000; ++i) {
    const double log_odds = random.normal(0, 2);
    truths.push_back(random.chance(1 / (1 + std::exp(-log_odds))) ? 1 : 0);
    logits.insert(logits.end(), {0.0F, static_cast<float>(3 * log_odds)});
  }
  EXPECT_NEAR(fit_temperature(logits, truths), 3, 0.1);
}

TEST(Calibration, TwoRightAnswersDoNotGiveCertainty) {
  const double temperature = fit_temperature({{4, 0, 0, 4}}, {{0, 1}});
  EXPECT_NEAR(1 / (1 + std::exp(-4 / temperature)), 0.875, 0.01);
}

}  // namespace
}  // namespace fulmar
