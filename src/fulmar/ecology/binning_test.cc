#include "fulmar/ecology/binning.h"

#include "testing/testing.h"

namespace fulmar {
namespace {

std::vector<Parcel> at_depths(std::initializer_list<double> depths) {
  std::vector<Parcel> parcels;
  for (const double depth : depths) parcels.push_back({.volume_l = 1, .depth_m = depth});
  return parcels;
}

TEST(Binning, ReadsGroupingsAsPeopleTypeThem) {
  const Grouping grouping = parse_grouping({"Depth: 2.5m, time:10min", "profile"});
  EXPECT_EQ(grouping.depth_m, 2.5);
  EXPECT_EQ(grouping.time_s, 600);
  EXPECT_TRUE(grouping.profile);
  EXPECT_EQ(parse_grouping({"time:year"}).time_months, 12);
  for (const char* word :
       {"depth:0", "depth:-1", "time:soon", "time:0.5month", "colour", "sample:3"}) {
    EXPECT_CONTAINS(testing::error_of([&] { (void)parse_grouping({word}); }), word);
  }
  testing::fuzz({"depth:4,time:10min", "profile:3,sample,time:2month"}, 2000,
                [](const std::string& text) { (void)parse_grouping({text}); });
}

TEST(Binning, CastsTurnAtTheirExtremesAndIgnoreSwell) {
  const auto parcels = at_depths({2, 1.8, 5, 4.5, 9, 10, 9.5, 6, 6.5, 2, 3, 8});
  const Binning binning = bin_parcels(parcels, {.profile = true});
  EXPECT_EQ(binning.bin_of, (std::vector{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2}));
  EXPECT_EQ(binning.bins[0].key.direction, 1);
  EXPECT_EQ(binning.bins[1].key.direction, -1);
  EXPECT_EQ(binning.bins[2].key.profile, 3);
}

TEST(Binning, ABinOfRejectedFramesIsMissingData) {
  auto parcels = at_depths({0.3, 0.39, 0.4, 0});
  parcels[2].left_out = "overcrowded";
  parcels[3].depth_m.reset();
  const Binning binning = bin_parcels(parcels, {.depth_m = 0.1});
  ASSERT_EQ(binning.bins.size(), 2);
  EXPECT_EQ(binning.bins[0].key.depth_step, 3);
  EXPECT_EQ(binning.bins[0].volume_l, 2);
  EXPECT_EQ(binning.bins[1].volume_l, 0);
  EXPECT_EQ(binning.bins[1].left_out, 1);
  EXPECT_EQ(binning.left_out.at("no_depth"), 1);
}

TEST(Binning, MonthsFollowTheCalendar) {
  const std::vector<Parcel> parcels{{.time = utc_time(2020, 2, 29, 23)},
                                    {.time = utc_time(2020, 3, 1)}};
  const Binning binning = bin_parcels(parcels, {.time_months = 1});
  ASSERT_EQ(binning.bins.size(), 2);
  EXPECT_EQ(binning.time_at(binning.bins[0].key.time_step), utc_time(2020, 2, 1));
}

}  // namespace
}  // namespace fulmar
