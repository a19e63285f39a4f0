#include "fulmar/evaluate/classification.h"

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

TEST(Classification, MatchesAWorkedExample) {
  // Class 2 is only ever predicted, and class 3 does not occur.
  const std::vector<Verdict> verdicts = {
      {0, 0, 0.9}, {0, 0, 0.9}, {0, 1, 0.9}, {1, 1, 0.5}, {1, 2, 0.3}};
  const ClassificationScores scores = score_classification(verdicts, 4);
  EXPECT_DOUBLE_EQ(scores.accuracy.value, 0.6);
  EXPECT_DOUBLE_EQ(scores.balanced_accuracy.value, (2.0 / 3 + 0.5) / 2);
  EXPECT_DOUBLE_EQ(scores.macro_f1.value, (0.8 + 0.5 + 0) / 3);
  EXPECT_NEAR(scores.ece->value, (0.7 + 0.5 + 0.3) / 5, 1e-12);
  EXPECT_NEAR(scores.accuracy.low, 0.2307, 1e-4);
  EXPECT_NEAR(scores.accuracy.high, 0.8824, 1e-4);
}

TEST(Classification, FewRightAnswersProveLittle) {
  const ClassificationScores scores = score_classification({{{0, 0}, {1, 1}, {1, 1}}}, 2);
  EXPECT_LT(scores.balanced_accuracy.low, 0.5);
  EXPECT_FALSE(scores.ece);
}

TEST(Classification, IntervalsCoverTheTruth) {
  constexpr std::array kRecall = {0.9, 0.7, 0.5};
  constexpr int kTrials = 400;
  Random random(1);
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<Verdict> verdicts;
    for (int i = 0; i < 300; ++i) {
      const int truth = random.chance(0.7) ? 0 : 1 + static_cast<int>(random.below(2));
      verdicts.push_back({truth, random.chance(kRecall[truth]) ? truth : (truth + 1) % 3});
    }
    const Score score = score_classification(verdicts, 3, trial).balanced_accuracy;
    covered += score.low <= 0.7 && 0.7 <= score.high ? 1 : 0;
  }
  EXPECT_NEAR(covered / double{kTrials}, 0.95, 0.03);
}

}  // namespace
}  // namespace fulmar
