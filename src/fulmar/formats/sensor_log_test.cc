#include "fulmar/formats/sensor_log.h"

#include <algorithm>
#include <map>

#include "fulmar/formats/table/quantities.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using Log = std::map<std::string, SensorSeries>;
using Values = std::vector<double>;

Log by_name(const Path& file) {
  Log log;
  for (const SensorSeries& series : read_sensor_log(file)) log[series.name] = series;
  return log;
}

Log log_of(const std::string& text, const std::string& name = "nav.csv") {
  return by_name(testing::TemporaryFolder().write(name, text));
}

constexpr const char* kCast =
    "* Sea-Bird SBE19plus Data File:\n# name 0 = timeS: Time, Elapsed [seconds]\n"
    "# name 1 = prdM: Pressure [db]\n# name 2 = turbWETntu0: Turbidity [NTU]\n"
    "# start_time = Jan 02 1970 00:00:00 [Instrument's time stamp]\n# bad_flag = -9.990e-29\n"
    "** Latitude: 30 00.00 S\n*END*\n      0.500  10000.000-1.2345e-01\n"
    "      1.000      2.000 -9.990e-29\n";

TEST(SensorLog, GivesKnownQuantitiesTheirNamesAndUnits) {
  Log log = log_of(
      "Date;Time;Depth (ft);Lat;Lon;Temp [K];Oxygen (µmol/kg);Remarks\n"
      "13/02/2024;10:00:10;20;0;0;-999;201;no fix\n"
      "13/02/2024;10:00:00;10;63°30,0' N;350,5;283,15;200;\n");
  EXPECT_EQ(log.size(), 5);
  EXPECT_EQ(log["depth_m"].values, (Values{3.048, 6.096}));
  EXPECT_EQ(log["depth_m"].times[0], utc_time(2024, 2, 13, 10));
  EXPECT_EQ(log["latitude"].values, Values{63.5});
  EXPECT_EQ(log["longitude"].values, Values{-9.5});
  EXPECT_EQ(log["temperature_c"].values, Values{10});
  EXPECT_EQ(log["oxygen_umol_kg"].values, (Values{200, 201}));
}

TEST(SensorLog, ReadsTheAuxiliaryFileOfPyopia) {
  Log log = log_of(
      "% COMMENT\n% COMMENT\n,metres,degC,NTU\nTime,Depth,Temperature,Cloudiness\n"
      "time,depth,temperature,turbidity\n2022-06-08T18:40:00.00000,5.0,9.5,0.3\n");
  EXPECT_EQ(log["depth_m"].values, Values{5});
  EXPECT_EQ(log["temperature_c"].values, Values{9.5});
  EXPECT_EQ(log["turbidity_ntu"].values, Values{0.3});
}

TEST(SensorLog, RefusesWhatItCouldOnlyMisread) {
  const auto refusal = [](const std::string& text) {
    return testing::error_of([&] { log_of(text); });
  };
  EXPECT_CONTAINS(refusal("time,depth_m\n2024-01-01,-1\n2024-01-02,-30\n"), "positive down");
  EXPECT_CONTAINS(refusal("time,lat\n2024-01-01,6326.4\n"),
                  "line 2: lat \"6326.4\" is not between");
  EXPECT_CONTAINS(refusal("time,par\n2024-01-01,1\n2024-01-02,x\n2024-01-03,2\n"), "line 3: par");
  EXPECT_CONTAINS(refusal("time,depth_m\n"), "holds no readings");
}

TEST(SensorLog, ReadsDegreesAsNavigatorsWriteThem) {
  for (const char* text : {"-17.505", "17,505 W", "S 17 30.3", "17°30'18\"W", "-17°30 18"}) {
    EXPECT_NEAR(parse_degrees(text).value_or(0), -17.505, 1e-9) << text;
  }
  EXPECT_FALSE(parse_degrees("17 61"));
}

TEST(Seabird, ReadsTouchingValuesAndMatchesTheUnescoCheckValue) {
  Log log = log_of(kCast, "cast.cnv");
  EXPECT_EQ(log["depth_m"].times, (Values{86400.5, 86401}));
  EXPECT_NEAR(log["depth_m"].values[0], 9712.653, 1e-3);
  EXPECT_EQ(log["turbwetntu0_ntu"].values, Values{-0.12345});
}

TEST(Seabird, ReadsARealCast) {
  FULMAR_NEED_DATA(file, "ocean/CTD_with_sigma_e00.cnv");
  Log log = by_name(file);
  ASSERT_EQ(log["pressure_dbar"].values.size(), 199);
  EXPECT_EQ(log["pressure_dbar"].values[0], 2);
  EXPECT_NEAR(log["temperature_c"].values[0], 19.7225 / 1.00024, 1e-9);
  EXPECT_EQ(log["salinity_psu"].values[0], 33.4538);
  EXPECT_EQ(log["c0s_m"].values[0], 4.575058);
  EXPECT_NEAR(log["longitude"].values[0], -150 - 6.34 / 60, 1e-9);
  EXPECT_EQ(std::ranges::max(log["chlorophyll_mg_m3"].values), 3.7912);
  EXPECT_NEAR(log["depth_m"].times[0], utc_time(2013, 7, 12, 12, 59, 29) + 6255 / 24.0, 1e-6);
}

TEST(SensorLog, SurvivesFuzzing) {
  const testing::TemporaryFolder folder;
  testing::fuzz({kCast}, 500, [&](const std::string& text) {
    (void)read_sensor_log(folder.write("a.cnv", text));
  });
  testing::fuzz(
      {"%\n%\n,m,deg,\nt,d,l,x\ntime,depth,lat,x\n2024-01-01,1,63°30' N,2\n"}, 500,
      [&](const std::string& text) { (void)read_sensor_log(folder.write("a.csv", text)); });
}

}  // namespace
}  // namespace fulmar
