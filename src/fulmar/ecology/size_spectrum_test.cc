#include "fulmar/ecology/size_spectrum.h"

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

TEST(SizeSpectrum, HasTheStandardBins) {
  EXPECT_NEAR(size_bin_edge(0), 2.475, 0.001);
  EXPECT_NEAR(size_bin_middle(25), 170.5, 0.05);
  EXPECT_NEAR(size_bin_edge(kSizeBins), 13536, 1);
}

TEST(SizeSpectrum, OneSizeIsItsOwnD50EvenOutsideTheBins) {
  for (const double diameter : {183.0, 20000.0}) {
    SizeTally tally;
    tally.add(diameter, 2);
    const SizeSpectrum spectrum = tally.spectrum();
    EXPECT_NEAR(*spectrum.d50, diameter, 1e-6);
    EXPECT_EQ(spectrum.outside, diameter > 13536);
    EXPECT_FALSE(spectrum.slope);
  }
}

TEST(SizeSpectrum, RecoversAPowerLaw) {
  constexpr double kLow = 150;
  constexpr double kHigh = 1500;
  Random random(5);
  SizeTally tally;
  for (int draw = 0; draw < 200000; ++draw) {
    tally.add(std::pow(random.uniform(std::pow(kHigh, -2), std::pow(kLow, -2)), -0.5), 1);
  }
  // With number as diameter^-3, volume is spread evenly over the diameters.
  EXPECT_NEAR(*tally.spectrum().d50, (kLow + kHigh) / 2, 12);
  EXPECT_NEAR(*tally.spectrum().slope, -3, 0.05);
  EXPECT_NEAR(*tally.spectrum({160, 300}).slope, -3, 0.05);
}

}  // namespace
}  // namespace fulmar
