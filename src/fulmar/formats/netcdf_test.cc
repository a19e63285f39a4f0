#include "fulmar/formats/netcdf.h"

#include <cmath>

#include "fulmar/formats/cf_units.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

TEST(Netcdf, ReadsBackWhatItWrote) {
  const testing::TemporaryFolder folder;
  const NetcdfFile out = NetcdfFile::create(folder.path() / "a.nc");
  out.set("title", "two rows");
  out.add_dimension("row", 2);
  out.add_dimension("column", 2);
  const NetcdfVariable packed = out.add_variable("packed", NetcdfType::kInt, {"row", "column"});
  packed.set("scale_factor", -0.5).set("add_offset", 1).set("missing_value", 9);
  packed.write(std::vector<std::int64_t>{2, 4}, {{0}, {1}});
  packed.write(std::vector<double>{9, 8}, {{1}, {1}});
  out.add_group("more")
      .add_variable("name", NetcdfType::kText, {"row"})
      .write(std::vector<std::string>{"a", "ø"});
  EXPECT_CONTAINS(testing::error_of([&] { packed.write(std::vector<float>(3)); }), "4 values");
  out.close();

  const NetcdfFile in = NetcdfFile::open(folder.path() / "a.nc");
  EXPECT_EQ(in.text("title"), "two rows");
  EXPECT_EQ(in.at("packed").read({{0, 1}, {2, 1}}), (std::vector<double>{-1, -3}));
  EXPECT_TRUE(std::isnan(in.at("packed").read()[2]));
  EXPECT_EQ(in.group("more")->at("name").read_text(), (std::vector<std::string>{"a", "ø"}));
}

TEST(Netcdf, RefusesAClassicFileThatIsCutOff) {
  FULMAR_NEED_DATA(file, "ocean/Arctic20_1to5Feb_2016.nc");
  EXPECT_EQ(NetcdfFile::open(file).at("time").read_times().front(), utc_time(2016, 2, 1, 12));
  const std::string bytes = read_file(file);
  const testing::TemporaryFolder folder;
  const Path cut = folder.write("cut.nc", bytes.substr(0, bytes.size() - 1000));
  EXPECT_CONTAINS(testing::error_of([&] { (void)NetcdfFile::open(cut); }), "cut off");
}

TEST(CfUnits, ReadsTimesAsModelsSpellThem) {
  EXPECT_EQ(parse_cf_time_units("seconds since 1970-01-01 00:00:00 +00:00", "").epoch, 0);
  EXPECT_EQ(parse_cf_time_units("Hours since 1970-1-1T2:00:00Z", "Gregorian").epoch, 7200);
  EXPECT_EQ(parse_cf_time_units("days since 1970-01-01 0:0:0.5 -6:00", "").epoch, 21600.5);
  // NCEP's reanalysis starts at this hour, counted through the Julian calendar.
  const auto [epoch, unit_s] = parse_cf_time_units("hours since 1-1-1 00:00:0.0", "standard");
  EXPECT_EQ(epoch + 17067072 * unit_s, utc_time(1948, 1, 1));
  EXPECT_CONTAINS(testing::error_of([] { (void)parse_cf_time_units("months since 2000-1-1", ""); }),
                  "unknown time units");
  EXPECT_CONTAINS(testing::error_of([] { (void)parse_cf_time_units("d since 1-1-1", "360_day"); }),
                  "360_day");
}

TEST(CfUnits, ReadsSpeeds) {
  for (const char* units : {"m/s", "m s-1", "meter second-1", "m.s^-1", "metres per second"}) {
    EXPECT_EQ(metres_per_second_in(units), 1) << units;
  }
  EXPECT_EQ(metres_per_second_in("cm/s"), 0.01);
  for (const char* units : {"", "m", "m2 s-1", "m s-2"}) EXPECT_FALSE(metres_per_second_in(units));
}

TEST(CfUnits, SurvivesFuzzing) {
  testing::fuzz({"hours since 1950-01-01 00:00:00.0 +01:00", "meter second-1"}, 2000,
                [](const std::string& text) {
                  (void)metres_per_second_in(text);
                  (void)parse_cf_time_units(text, "");
                });
}

}  // namespace
}  // namespace fulmar
