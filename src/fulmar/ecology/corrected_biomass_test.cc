#include "fulmar/ecology/corrected_biomass.h"

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

// Own labels 0 and 1 are the table's 1 and 2. Label 1 has twice the carbon in the same volume.
struct Water {
  std::array<double, 2> expected;
  std::array<double, 2> diameters;
  std::array<double, 2> mistaken;
  bool giants_are_seen = false;
  double log_sd = 0.3;

  [[nodiscard]] double true_carbon(int label) const {
    return expected[label] * (1 + label) * std::pow(diameters[label], 3) *
           std::exp(4.5 * log_sd * log_sd);
  }
};

struct Outcome {
  std::array<std::vector<Biomass>, 2> by_quantity;  // Volume, and carbon.
  std::array<double, 2> plain_carbon{};
  double volume = 0;
};

Outcome survey_once(const Water& water, Random& random) {
  AuditedSurvey survey{.groups = {{{0}, {1}}}, .shown_as = {1, 2}};
  Outcome outcome;
  for (const int truth : {0, 1}) {
    for (auto left = random.poisson(water.expected[truth]); left > 0; --left) {
      const int guess = random.chance(water.mistaken[truth]) ? 1 - truth : truth;
      const bool is_drawn = random.chance(0.1);
      const auto size =
          static_cast<float>(random.normal(std::log(water.diameters[truth]), water.log_sd));
      const bool is_seen = is_drawn || (water.giants_are_seen && guess == 0 && size > std::log(3));
      survey.objects.push_back(
          {.sighting = {.label = is_seen ? truth : guess, .validated = is_seen},
           .cell = 0,
           .group = guess,
           .is_answer = is_drawn,
           .is_certain = is_drawn,
           .is_seen = is_seen,
           .log_diameter = size});
      outcome.plain_carbon[guess] += (1 + guess) * std::exp(3.0 * size);
      outcome.volume += std::exp(3.0 * size);
    }
  }
  const AbundanceCorrector corrector(std::move(survey));
  const std::vector<Parcel> parcels{{.volume_l = 1}};
  const Binning binning = bin_parcels(parcels, {});
  CorrectedBiomass biomass(corrector, binning, 2);
  for (const AuditedObject& object : corrector.survey().objects) {
    const double volume = std::exp(3.0 * object.log_diameter);
    std::vector<double> amounts;
    for (const int label : corrector.possible_labels(object)) {
      amounts.insert(amounts.end(), {volume, (1 + label) * volume});
    }
    biomass.add(object, amounts);
  }
  outcome.by_quantity = {biomass.results(0, 0, 3), biomass.results(1, 0, 3)};
  return outcome;
}

void expect_corrected(const Water& water, int worst_label, double tolerance = 0.12) {
  constexpr int kTrials = 100;
  Random random(1);
  std::array<double, 2> ratio{};
  std::array<int, 2> covered{};
  double plain_ratio = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const Outcome outcome = survey_once(water, random);
    const auto& [volumes, carbon] = outcome.by_quantity;
    ASSERT_NEAR(*volumes[kAllLabels].per_l / outcome.volume, 1, 1e-6);
    ASSERT_NEAR((*carbon[1].per_l + *carbon[2].per_l) / *carbon[kAllLabels].per_l, 1, 1e-6);
    for (const int label : {0, 1}) {
      const double truth = water.true_carbon(label);
      ratio[label] += *carbon[1 + label].per_l / truth / kTrials;
      covered[label] += carbon[1 + label].low <= truth && truth <= carbon[1 + label].high ? 1 : 0;
    }
    plain_ratio += outcome.plain_carbon[worst_label] / water.true_carbon(worst_label) / kTrials;
  }
  EXPECT_GT(plain_ratio, 1.7);
  for (const int label : {0, 1}) {
    EXPECT_NEAR(ratio[label], 1, tolerance) << label;
    EXPECT_GE(covered[label], 90) << label;
  }
}

TEST(CorrectedBiomass, OfClassesAlikeInSize) {
  expect_corrected({{3000, 300}, {1, 1}, {0.2, 0.1}}, 1);
}

TEST(CorrectedBiomass, OfClassesThatOverlapInSize) {
  expect_corrected({{3000, 300}, {1, 1.5}, {0.3, 0.1}}, 1);
}

// Shares alone would hand most of the large class's carbon to the small one.
TEST(CorrectedBiomass, OfSmallThingsThatPassForLargeOnes) {
  expect_corrected({{3000, 300}, {1, 10}, {0.2, 0.02}, true}, 0);
}

// Half the subsamples hold none of the six giants among the small class. Its interval must allow
// for them.
TEST(CorrectedBiomass, WithGiantsThatNobodyHasSeen) {
  expect_corrected({{3000, 300}, {1, 10}, {0.2, 0.02}}, 0, 1.3);
}

}  // namespace
}  // namespace fulmar
