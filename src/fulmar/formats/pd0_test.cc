#include "fulmar/formats/pd0.h"

#include <cmath>

#include "fulmar/core/angles.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

constexpr std::size_t kLength = 432;  // Of each ensemble in the real file.

Pd0Report count(std::string_view bytes) {
  std::vector<DvlReading> readings;
  Pd0CellCounts cells;
  return read_pd0(bytes,
                  [&](const Pd0Ensemble& found) { append_readings(found, {}, readings, cells); });
}

TEST(Pd0, DecodesARealEnsembleAsItsPublisherDoes) {
  FULMAR_NEED_DATA(file, "ocean/adcp_auv_51.pd0");
  std::vector<Pd0Ensemble> all;
  read_pd0(read_file(file), [&](const Pd0Ensemble& ensemble) { all.push_back(ensemble); });
  ASSERT_EQ(all.size(), 51);
  const Pd0Ensemble& first = all.front();
  EXPECT_EQ(format_time(first.time), "2014-12-19T17:17:55.940000Z");
  EXPECT_EQ(first.axes, Pd0Axes::kShip);
  EXPECT_NEAR(first.attitude.heading / kDegree, 260.67, 1e-9);
  EXPECT_NEAR(first.attitude.pitch / kDegree, -4.58, 1e-9);
  EXPECT_EQ(first.cells[0].velocity_m_s, (std::array{-0.131, -0.189, -0.094, 0.012}));
  EXPECT_EQ(first.cells[7].correlation, (std::array{129, 124, 123, 132}));
  EXPECT_EQ(first.bottom->velocity_m_s, (std::array{-0.058, -0.137, 0.012, -0.003}));
  EXPECT_EQ(first.bottom_range_m, 13.69);
}

// That vehicle has a second head, which faces up and takes every other turn.
TEST(Pd0, PlacesCellsAboveAHeadThatFacesUp) {
  FULMAR_NEED_DATA(file, "ocean/adcp.adc");
  std::vector<DvlReading> readings;
  Pd0CellCounts cells;
  read_pd0(read_file(file).substr(1500 * kLength, 2 * kLength),
           [&](const Pd0Ensemble& found) { append_readings(found, {}, readings, cells); });
  // At 10.8 m, 3.25 m over the seabed, whose echo spoils the lower head's last four cells.
  ASSERT_EQ(readings.size(), 12);
  EXPECT_EQ(cells.side_lobe + cells.poor, 4);
  EXPECT_NEAR(readings[0].depth_m, 10.8 - 1.17, 0.02);
  EXPECT_NEAR(readings[8].depth_m, 10.8 + 1.17, 0.02);
}

TEST(Pd0, SkipsAndCountsDamage) {
  FULMAR_NEED_DATA(file, "ocean/adcp_auv_51.pd0");
  std::string bytes = read_file(file).substr(0, 50 * kLength + 200);
  bytes.erase(20 * kLength + 100, kLength - 100);
  bytes[3 * kLength + 150] ^= 1;
  const Pd0Report report = count("noise\x7f\x7f" + bytes);
  EXPECT_EQ(report.ensembles, 48);
  EXPECT_EQ(report.bad_checksums, 1);
  EXPECT_EQ(report.cut_off, 2);
  EXPECT_EQ(report.skipped_bytes, 7 + kLength + 100 + 200);
}

// Heading east at 1 m/s through the water, with beam 3 turned 45 degrees to starboard. Each beam
// measures the water's speed towards the instrument along its own direction.
TEST(Pd0, TurnsBeamsToEarthAxes) {
  for (const bool faces_up : {false, true}) {
    Pd0Ensemble ensemble{.faces_up = faces_up,
                         .beam_angle = 20 * kDegree,
                         .heading_alignment = 45 * kDegree,
                         .attitude = {.heading = 90 * kDegree},
                         .depth_m = 10,
                         .first_cell_m = 2,
                         .cells = {{}}};
    const std::array<double, 4> bearings{faces_up ? 135. : -45., faces_up ? -45. : 135., 45, 225};
    for (int beam = 0; beam < 4; ++beam) {
      ensemble.cells[0].velocity_m_s[beam] =
          std::sin(20 * kDegree) * std::cos(bearings[beam] * kDegree);
    }
    for (const bool three_beam : {false, true}) {
      if (three_beam) ensemble.cells[0].velocity_m_s[1] = NAN;
      std::vector<DvlReading> readings;
      Pd0CellCounts cells;
      append_readings(ensemble, {.three_beam = three_beam}, readings, cells);
      ASSERT_EQ(cells.no_bottom_lock, 1);
      EXPECT_NEAR(readings[0].through_water->east_m_s, 1, 1e-9);
      EXPECT_NEAR(readings[0].through_water->north_m_s, 0, 1e-9);
      EXPECT_EQ(readings[0].depth_m, faces_up ? 8 : 12);
    }
  }
}

TEST(Pd0, SurvivesFuzzing) {
  FULMAR_NEED_DATA(file, "ocean/adcp_auv_51.pd0");
  testing::fuzz({read_file(file).substr(0, kLength)}, 5000, [](std::string bytes) {
    // With its checksum put right, the damage reaches the decoder.
    if (bytes.size() >= kLength) {
      int sum = 0;
      for (const char byte : bytes.substr(0, kLength - 2)) sum += static_cast<std::uint8_t>(byte);
      bytes[kLength - 2] = static_cast<char>(sum);
      bytes[kLength - 1] = static_cast<char>(sum >> 8);
    }
    const Pd0Report report = count(bytes);
    EXPECT_GE(std::min(report.skipped_bytes, report.bad_checksums), 0);
  });
}

}  // namespace
}  // namespace fulmar
