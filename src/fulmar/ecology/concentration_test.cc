#include "fulmar/ecology/concentration.h"

#include "testing/interval_trial.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

Concentration tally_of(const std::vector<Parcel>& parcels, const std::vector<Sighting>& sightings) {
  ConcentrationTally tally(bin_parcels(parcels, {}));
  for (const Sighting& sighting : sightings) tally.add(sighting);
  return tally.results(0, 2)[1];
}

TEST(Concentration, OneSampleGetsTheExactPoissonLimits) {
  const std::vector<Parcel> sample{{.volume_l = 2}};
  const Concentration ten = tally_of(sample, std::vector<Sighting>(10));
  EXPECT_EQ(ten.per_l, 5);
  EXPECT_NEAR(*ten.low, 4.7954 / 2, 1e-4);  // Garwood's table.
  EXPECT_NEAR(*ten.high, 18.3904 / 2, 1e-4);
  EXPECT_FALSE(ten.sd);
  const Concentration none = tally_of(sample, {});
  EXPECT_EQ(none.per_l, 0);
  EXPECT_EQ(none.low, 0);
  EXPECT_NEAR(*none.high, 3.6889 / 2, 1e-4);
}

TEST(Concentration, EmptyFramesCountInMeanMedianAndSd) {
  std::vector<Parcel> frames(5, {.volume_l = 0.5});
  frames[4].left_out = "damaged";
  const Concentration result = tally_of(frames, {{1}, {2}, {2}, {2}, {4}});  // 0, 2, 6, 0 a litre.
  EXPECT_EQ(result.count, 4);
  EXPECT_EQ(result.per_l, 2);
  EXPECT_EQ(result.median, 1);
  EXPECT_DOUBLE_EQ(*result.sd, std::sqrt(8));
}

TEST(Concentration, AFrameStandsForThoseShed) {
  const std::vector<Parcel> frames{{.volume_l = 1}, {.volume_l = 1, .weight = 3}};
  const Concentration result = tally_of(frames, {{.parcel = 1, .weight = 2}});
  EXPECT_EQ(result.per_l, 1.5);
  EXPECT_EQ(result.median, 2);
}

TEST(Concentration, SeeingEachIndividualTenTimesChangesNothing) {
  const auto survey = [](std::size_t repeats) {
    std::vector<Sighting> sightings(30 * repeats);
    for (std::size_t frame = 0; frame < sightings.size(); ++frame) {
      sightings[frame] = {.parcel = frame, .individual = frame / repeats};
    }
    return tally_of(std::vector<Parcel>(30 * repeats, {.volume_l = 1}), sightings);
  };
  EXPECT_EQ(survey(10).individuals, 30);
  EXPECT_EQ(survey(10).per_l, survey(1).per_l);
  EXPECT_NEAR(*survey(10).low, *survey(1).low, 1e-6);
  EXPECT_NEAR(*survey(10).high, *survey(1).high, 1e-6);
}

TEST(Concentration, IntervalsCoverTheTruth) {
  for (const testing::TrialWater& water :
       std::vector<testing::TrialWater>{{"rare", 100, 2},
                                        {"even", 100, 60},
                                        {"lingering", 100, 500, 0, 1, 0, 0, 10},
                                        {"patchy", 100, 200, 1},
                                        {"layered", 100, 300, 0, 1, 0, 0, 1, 2},
                                        {"autocorrelated", 200, 400, 0, 1, 0.7, 5}}) {
    const double coverage = testing::run_trial(water, 3000, 7).coverage;
    EXPECT_GE(coverage, 0.93) << water.name;
    EXPECT_LE(coverage, water.expected_count >= 50 ? 0.97 : 1) << water.name;
  }
}

}  // namespace
}  // namespace fulmar
