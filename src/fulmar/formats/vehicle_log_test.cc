#include "fulmar/formats/vehicle_log.h"

#include <zlib.h>

#include "fulmar/core/angles.h"
#include "fulmar/vehicle/imc_codec.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

constexpr UnixTime kStart = 1.7e9;
constexpr imc::U16 kVehicle = 0xD1;

// A second of heading east, 100 m north of the origin, in a current of 0.1 m/s to the north.
std::string second_of_log(UnixTime time, float depth_m) {
  const imc::EstimatedState state{.origin_latitude = 60 * kDegree,
                                  .origin_longitude = 5 * kDegree,
                                  .north_m = 100,
                                  .heading = 90 * kDegree,
                                  .depth_m = depth_m};
  std::string bytes;
  for (const imc::Packet& packet :
       std::vector<imc::Packet>{{state, time, kVehicle},
                                {imc::Temperature{45}, time, kVehicle, 2},  // The main board.
                                {imc::Temperature{8}, time - 1.5, kVehicle, 4},
                                {imc::Salinity{34}, time, kVehicle, 4},
                                {imc::Temperature{20}, time, 0xD2, 4},
                                {imc::WaterVelocity{.x = 1}, time, kVehicle, 5},
                                {imc::GroundVelocity{.x = 1, .y = -0.1}, time, kVehicle, 5}}) {
    bytes += imc::encode(packet, std::endian::big);
  }
  return bytes;
}

// A gzip member for each second.
Path write_log(const testing::TemporaryFolder& folder, const std::vector<int>& seconds) {
  Path file = folder.write("dive/Data.lsf.gz", "");
  for (const int second : seconds) {
    const std::string bytes = second_of_log(kStart + second, second);
    gzFile stream = gzopen(file.c_str(), "ab");
    gzwrite(stream, bytes.data(), bytes.size());
    gzclose(stream);
  }
  return file;
}

void expect_the_dive(const VehicleLog& log) {
  ASSERT_EQ(log.poses.size(), 2);
  EXPECT_NEAR(log.poses[1].position.latitude, 60 + 100 / 111412., 1e-6);
  EXPECT_EQ(log.poses[1].depth_m, 1);
  const DvlPing& ping = log.pings.at(0);
  EXPECT_NEAR(ping.over_ground->north_m_s - ping.through_water->north_m_s, 0.1, 1e-3);
  EXPECT_NEAR(ping.through_water->east_m_s, 1, 1e-3);
  EXPECT_EQ(log.sensors.back().name, "temperature_c");
  EXPECT_EQ(log.sensors.back().values, std::vector<double>({8, 8}));
  EXPECT_TRUE(log.warnings.empty());
}

TEST(VehicleLog, ReadsEveryGzipMemberInOrderOfTime) {
  const testing::TemporaryFolder folder;
  expect_the_dive(read_vehicle_log(write_log(folder, {1, 0})));
  expect_the_dive(read_vehicle_log(folder.path()));
}

TEST(VehicleLog, KeepsWhatPrecedesACut) {
  const testing::TemporaryFolder folder;
  const std::string bytes = read_file(write_log(folder, {0, 1, 2, 3}));
  const VehicleLog log =
      read_vehicle_log(folder.write("cut.lsf.gz", bytes.substr(0, bytes.size() - 9)));
  EXPECT_EQ(log.poses.size(), 4);
  EXPECT_CONTAINS(log.warnings.at(0), "cut off");
  EXPECT_CONTAINS(
      testing::error_of([&] { std::ignore = read_vehicle_log(folder.write("a.lsf", "")); }),
      "no navigation");
}

TEST(VehicleLog, LeavesOutTimesThatTheClockWentThroughTwice) {
  const testing::TemporaryFolder folder;
  const VehicleLog log = read_vehicle_log(write_log(folder, {0, 50, 100, 40, 60, 101}));
  ASSERT_EQ(log.poses.size(), 2);
  EXPECT_EQ(log.poses[1].depth_m, 101);
  EXPECT_CONTAINS(log.warnings.at(0), "stepped back");
}

TEST(VehicleLog, ReadsANeptusExport) {
  const testing::TemporaryFolder folder;
  const std::string head = "timestamp (seconds since 01/01/1970), system, entity , ";
  const Path states = folder.write("EstimatedState.csv",
                                   head +
                                       "lat (rad), lon (rad), x (m), y (m), phi (rad), theta "
                                       "(rad), psi (rad), depth (m), alt (m)\n"
                                       "1700000000.000, lauv, Navigation, 1.04719755, 0.08726646, "
                                       "100.000, 0.000, 0.000, 0.000, 1.571, 0.000, -1.000\n"
                                       "1700000001.000, lauv, Navigation, 1.04719755, 0.08726646, "
                                       "100.000, 0.000, 0.000, 0.000, 1.571, 1.000, -1.000\n");
  const Path temperatures = folder.write(
      "Temperature.csv", head +
                             "value (°C)\n1700000000.1, lauv, Mainboard, 45.0\n"
                             "1700000000.1, lauv, CTD, 8.0\n1700000000.6, lauv, CTD, 8.0\n");
  const std::string velocity =
      head + "validity (Bitfield), x (m/s), y (m/s), z (m/s)\n1700000000.2, lauv, DVL, ";
  folder.write("GroundVelocity.csv", velocity + "VEL_X|VEL_Y|VEL_Z, 1.0, -0.1, 0.0\n");
  folder.write("WaterVelocity.csv", velocity + "7, 1.0, 0.0, 0.0\n");
  for (const Path& path : {states, temperatures, folder.path()}) {
    ASSERT_TRUE(is_vehicle_log(path));
    expect_the_dive(read_vehicle_log(path));
  }
  EXPECT_FALSE(is_vehicle_log(folder.write("nav.csv", "time,depth_m\n1700000000,1\n")));
}

TEST(VehicleLog, SurvivesFuzzing) {
  const testing::TemporaryFolder folder;
  testing::fuzz(
      {read_file(write_log(folder, {0, 100, 1})), second_of_log(0, 1) + second_of_log(1, 2)}, 1500,
      [&](const std::string& bytes) {
        std::filesystem::remove(folder.path() / "fuzz.lsf");  // Writing over it waits for the disk.
        std::ignore = to_series(read_vehicle_log(folder.write("fuzz.lsf", bytes)));
      });
}

}  // namespace
}  // namespace fulmar
