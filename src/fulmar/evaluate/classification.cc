#include "fulmar/evaluate/classification.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "fulmar/core/random.h"

namespace fulmar {
namespace {

constexpr double kNormal95 = 1.959963984540054;
constexpr int kScoreBins = 15;
constexpr int kResamples = 200;

struct Tally {
  explicit Tally(int class_count) : classes(class_count) {}

  void add(const Verdict& verdict) {
    const int is_right = verdict.truth == verdict.predicted ? 1 : 0;
    ++examples;
    right += is_right;
    ++classes[verdict.truth].examples;
    classes[verdict.truth].right += is_right;
    if (verdict.predicted) ++classes[*verdict.predicted].predicted;
    const double score = verdict.score.value_or(0);
    gaps[std::clamp(static_cast<int>(score * kScoreBins), 0, kScoreBins - 1)] += score - is_right;
  }

  [[nodiscard]] double mean_where_defined(double (ClassTally::*measure)() const) const {
    double sum = 0;
    int count = 0;
    for (const ClassTally& tally : classes) {
      const double value = (tally.*measure)();
      if (std::isnan(value)) continue;
      sum += value;
      ++count;
    }
    return sum / count;
  }

  // Balanced accuracy, macro F1 and calibration error.
  [[nodiscard]] std::array<double, 3> summary() const {
    const double gap = std::accumulate(gaps.begin(), gaps.end(), 0.0,
                                       [](double sum, double one) { return sum + std::abs(one); });
    return {mean_where_defined(&ClassTally::recall), mean_where_defined(&ClassTally::f1),
            gap / examples};
  }

  std::vector<ClassTally> classes;
  std::array<double, kScoreBins> gaps{};
  double examples = 0;
  double right = 0;
};

Score wilson_interval(double right, double examples) {
  const double prior = kNormal95 * kNormal95;
  const double centre = (right + prior / 2) / (examples + prior);
  const double reach =
      kNormal95 * std::sqrt(right * (examples - right) / examples + prior / 4) / (examples + prior);
  return {right / examples, std::max(0.0, centre - reach), std::min(1.0, centre + reach)};
}

std::array<double, 3> bootstrap_deviations(std::span<const Verdict> verdicts, int class_count,
                                           const std::array<double, 3>& observed,
                                           std::uint64_t seed) {
  Random random(seed);
  std::array<double, 3> deviations{};
  for (int round = 0; round < kResamples; ++round) {
    Tally tally(class_count);
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      tally.add(verdicts[random.below(verdicts.size())]);
    }
    const std::array<double, 3> resampled = tally.summary();
    for (std::size_t i = 0; i < observed.size(); ++i) {
      deviations[i] =
          std::hypot(deviations[i], (resampled[i] - observed[i]) / std::sqrt(kResamples));
    }
  }
  return deviations;
}

}  // namespace

ClassificationScores score_classification(std::span<const Verdict> verdicts, int class_count,
                                          std::uint64_t seed) {
  Tally tally(class_count);
  for (const Verdict& verdict : verdicts) tally.add(verdict);
  const std::array<double, 3> values = tally.summary();
  const std::array<double, 3> deviations =
      bootstrap_deviations(verdicts, class_count, values, seed);
  const auto interval = [&](int which, const Score& no_narrower_than) {
    const auto [middle, low, high] = no_narrower_than;
    const double reach = kNormal95 * deviations[which];
    return Score{values[which], std::max(0.0, values[which] - std::max(reach, middle - low)),
                 std::min(1.0, values[which] + std::max(reach, high - middle))};
  };
  const Score accuracy = wilson_interval(tally.right, tally.examples);
  const bool scored =
      std::ranges::all_of(verdicts, [](const Verdict& one) { return one.score || !one.predicted; });
  return {accuracy, interval(0, accuracy), interval(1, accuracy),
          scored ? std::optional(interval(2, {})) : std::nullopt, std::move(tally.classes)};
}

}  // namespace fulmar
