#include "fulmar/formats/pd0.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"

namespace fulmar {
namespace {

constexpr std::string_view kSync = "\x7f\x7f";

// Little-endian fields. One that lies beyond the end reads as zero.
struct Bytes {
  [[nodiscard]] int u8(std::size_t at) const {
    return at < data.size() ? static_cast<std::uint8_t>(data[at]) : 0;
  }
  [[nodiscard]] int u16(std::size_t at) const { return u8(at) | u8(at + 1) << 8; }
  [[nodiscard]] int i16(std::size_t at) const { return static_cast<std::int16_t>(u16(at)); }
  [[nodiscard]] std::array<int, 4> beams(std::size_t at) const {
    return {u8(at), u8(at + 1), u8(at + 2), u8(at + 3)};
  }
  [[nodiscard]] std::array<double, 4> velocities(std::size_t at) const {
    std::array<double, 4> values{};
    for (int beam = 0; beam < 4; ++beam) {
      const int mm_s = i16(at + 2 * beam);
      values[beam] = mm_s == -32768 ? NAN : mm_s / 1000.0;
    }
    return values;
  }

  std::string_view data;
};

// The sync bytes also occur inside data. A header has a table of blocks that makes sense.
bool starts_ensemble(Bytes bytes) {
  const int blocks = bytes.u8(5);
  int earliest = 6 + 2 * blocks;
  if (blocks < 2 || bytes.u16(6) > earliest + 8) return false;
  for (int block = 0; block < blocks; ++block) {
    const int offset = bytes.u16(6 + 2 * block);
    if (offset < earliest) return false;
    earliest = offset + 2;
  }
  return earliest <= bytes.u16(2);
}

Bytes find_block(Bytes ensemble, int id) {
  const int blocks = ensemble.u8(5);
  for (int block = 0; block < blocks; ++block) {
    const int start = ensemble.u16(6 + 2 * block);
    const int end = ensemble.u16(block + 1 < blocks ? 8 + 2 * block : 2);
    if (ensemble.u16(start) == id) return {ensemble.data.substr(start, end - start)};
  }
  return {};
}

void decode_leaders(Bytes fixed, Bytes variable, Pd0Ensemble& out) {
  if (fixed.data.size() < 34 || variable.data.size() < 24) throw Error("no leader");
  const int configuration = fixed.u16(4);
  out.convex = (configuration & 0x08) != 0;
  out.faces_up = (configuration & 0x80) != 0;
  out.beam_angle = std::array{15, 20, 30, fixed.u8(58)}[configuration >> 8 & 3] * kDegree;
  if (out.beam_angle == 0) throw Error("no beam angle");
  out.axes = static_cast<Pd0Axes>(fixed.u8(25) >> 3 & 3);
  // A vehicle may write its own attitude into the leader afterwards. The flag for tilts is then set
  // and means nothing, since the instrument's source for them was a constant.
  out.levelled = (fixed.u8(25) & 0x04) != 0 && (fixed.u8(30) & 0x0c) != 0;
  out.heading_alignment = fixed.i16(26) * 0.01 * kDegree;
  out.first_cell_m = fixed.u16(32) / 100.0;
  out.cell_length_m = fixed.u16(12) / 100.0;

  const int year = variable.u8(4) + (variable.u8(4) < 80 ? 2000 : 1900);
  out.time = utc_time(year, variable.u8(5), variable.u8(6), variable.u8(7), variable.u8(8),
                      variable.u8(9) + variable.u8(10) / 100.0);
  out.depth_m = variable.u16(16) / 10.0;
  out.attitude = {.roll = variable.i16(22) * 0.01 * kDegree,
                  .pitch = variable.i16(20) * 0.01 * kDegree,
                  .heading = variable.u16(18) * 0.01 * kDegree};
}

void decode(Bytes ensemble, Pd0Ensemble& out) {
  const Bytes fixed = find_block(ensemble, 0x0000);
  decode_leaders(fixed, find_block(ensemble, 0x0080), out);

  const Bytes velocity = find_block(ensemble, 0x0100);
  const Bytes correlation = find_block(ensemble, 0x0200);
  const Bytes percent_good = find_block(ensemble, 0x0400);
  out.cells.assign(std::min<std::ptrdiff_t>(fixed.u8(9), (std::ssize(velocity.data) - 2) / 8), {});
  for (std::size_t cell = 0; cell < out.cells.size(); ++cell) {
    out.cells[cell].velocity_m_s = velocity.velocities(2 + 8 * cell);
    if (!correlation.data.empty()) out.cells[cell].correlation = correlation.beams(2 + 4 * cell);
    if (!percent_good.data.empty()) out.cells[cell].percent_good = percent_good.beams(2 + 4 * cell);
  }

  out.bottom.reset();
  out.bottom_range_m.reset();
  const Bytes bottom = find_block(ensemble, 0x0600);
  if (bottom.data.size() < 32) return;
  out.bottom = {bottom.velocities(24)};
  for (int beam = 0; beam < 4; ++beam) {
    const double range_m = (bottom.u16(16 + 2 * beam) + (bottom.u8(77 + beam) << 16)) / 100.0;
    if (range_m > 0) out.bottom_range_m = std::min(range_m, out.bottom_range_m.value_or(range_m));
  }
}

// Four beams measure three components. Their disagreement is the error velocity, and taking it as
// zero stands in for one missing beam.
std::array<double, 4> beams_to_instrument(std::array<double, 4> beam, const Pd0Ensemble& ensemble) {
  const double across = 1 / (2 * std::sin(ensemble.beam_angle));
  const double error = (beam[0] + beam[1] - beam[2] - beam[3]) * across / std::numbers::sqrt2;
  for (int missing = 0; missing < 4; ++missing) {
    if (!std::isnan(beam[missing])) continue;
    beam[missing] = beam[missing ^ 2] + beam[missing ^ 3] - beam[missing ^ 1];
  }
  const double sign = ensemble.convex ? 1 : -1;
  return {sign * across * (beam[0] - beam[1]), sign * across * (beam[3] - beam[2]),
          (beam[0] + beam[1] + beam[2] + beam[3]) / (4 * std::cos(ensemble.beam_angle)), error};
}

// Turns what an ensemble measures into the instrument's own velocity, in earth axes.
class EarthAxes {
 public:
  explicit EarthAxes(const Pd0Ensemble& ensemble) : ensemble_(ensemble) {
    Attitude attitude = ensemble.axes == Pd0Axes::kEarth ? Attitude{} : ensemble.attitude;
    if (ensemble.axes == Pd0Axes::kShip && ensemble.levelled) attitude.pitch = attitude.roll = 0;
    const bool raw = ensemble.axes <= Pd0Axes::kInstrument;
    const double flip = raw && ensemble.faces_up ? -1 : 1;
    const double sine = raw ? std::sin(ensemble.heading_alignment) : 0;
    const double cosine = raw ? std::cos(ensemble.heading_alignment) : 1;
    axes_ = {to_earth_axes(-flip * sine, flip * cosine, 0, attitude),
             to_earth_axes(cosine, sine, 0, attitude), to_earth_axes(0, 0, -flip, attitude)};
  }

  [[nodiscard]] std::optional<Velocity> own_velocity(const Pd0Echo& echo, double max_error_m_s,
                                                     bool three_beam) const {
    const auto seen = ensemble_.axes == Pd0Axes::kBeam
                          ? beams_to_instrument(echo.velocity_m_s, ensemble_)
                          : echo.velocity_m_s;
    if (std::isnan(seen[0] + seen[1] + seen[2])) return std::nullopt;
    if (std::isnan(seen[3]) ? !three_beam : std::abs(seen[3]) > max_error_m_s) return std::nullopt;
    Velocity own;
    for (int axis = 0; axis < 3; ++axis) {
      own.east_m_s -= seen[axis] * axes_[axis].east_m_s;
      own.north_m_s -= seen[axis] * axes_[axis].north_m_s;
    }
    return own;
  }

 private:
  const Pd0Ensemble& ensemble_;
  std::array<Velocity, 3> axes_;
};

bool is_strong(const Pd0Echo& cell, Pd0Axes axes, const Pd0Screening& screening) {
  const auto enough_beams = [&](const std::array<int, 4>& values, int least) {
    return std::ranges::count_if(values, [&](int value) { return value >= least; }) >=
           (screening.three_beam ? 3 : 4);
  };
  return enough_beams(cell.correlation, screening.min_correlation) &&
         (axes == Pd0Axes::kBeam
              ? enough_beams(cell.percent_good, screening.min_percent_good)
              : cell.percent_good[0] + cell.percent_good[3] >= screening.min_percent_good);
}

}  // namespace

Pd0Report read_pd0(std::string_view bytes, const std::function<void(const Pd0Ensemble&)>& visit) {
  Pd0Report report{.skipped_bytes = std::ssize(bytes)};
  Pd0Ensemble ensemble;
  std::size_t failed_end = 0;  // Of the latest ensemble that failed its checksum.
  for (std::size_t at = bytes.find(kSync); at != std::string_view::npos;
       at = bytes.find(kSync, at)) {
    const Bytes rest{bytes.substr(at)};
    const std::size_t length = rest.u16(2);
    if (!starts_ensemble(rest)) {
      ++at;
      continue;
    }
    if (at < std::exchange(failed_end, 0)) {
      --report.bad_checksums;
      ++report.cut_off;
    }
    const auto* first = reinterpret_cast<const std::uint8_t*>(rest.data.data());
    if (length + 2 > rest.data.size()) {
      ++report.cut_off;
      ++at;
    } else if ((std::accumulate(first, first + length, 0) & 0xffff) != rest.u16(length)) {
      ++report.bad_checksums;
      failed_end = at + length + 2;
      ++at;
    } else {
      at += length + 2;
      try {
        decode({rest.data.substr(0, length)}, ensemble);
      } catch (const Error&) {
        ++report.unreadable;
        continue;
      }
      ++report.ensembles;
      report.skipped_bytes -= static_cast<std::int64_t>(length + 2);
      visit(ensemble);
    }
  }
  return report;
}

void append_readings(const Pd0Ensemble& ensemble, const Pd0Screening& screening,
                     std::vector<DvlReading>& readings, Pd0CellCounts& counts) {
  const EarthAxes earth(ensemble);
  DvlReading reading{.time = ensemble.time, .depth_m = ensemble.depth_m};
  if (screening.stationary) {
    reading.over_ground = Velocity{};
  } else if (ensemble.bottom) {
    reading.over_ground = earth.own_velocity(*ensemble.bottom, screening.max_error_m_s, true);
  }
  const double boundary_m = ensemble.faces_up && ensemble.depth_m > 0
                                ? ensemble.depth_m
                                : ensemble.bottom_range_m.value_or(INFINITY);
  const double clear_m = boundary_m * std::cos(ensemble.beam_angle);
  const double downward = (ensemble.faces_up ? -1 : 1) * std::cos(ensemble.attitude.pitch) *
                          std::abs(std::cos(ensemble.attitude.roll));
  const std::size_t before = readings.size();
  for (std::size_t index = 0; index < ensemble.cells.size(); ++index) {
    const Pd0Echo& cell = ensemble.cells[index];
    const double distance_m = ensemble.first_cell_m + index * ensemble.cell_length_m;
    const auto through_water =
        earth.own_velocity(cell, screening.max_error_m_s, screening.three_beam);
    if (!through_water || !is_strong(cell, ensemble.axes, screening)) {
      ++counts.poor;
    } else if (distance_m >= clear_m) {
      ++counts.side_lobe;
    } else {
      // Near the surface a cell still serves for dead reckoning, but gives no current of its own.
      const bool shallow = ensemble.depth_m < screening.min_depth_m;
      ++(shallow ? counts.too_shallow : reading.over_ground ? counts.used : counts.no_bottom_lock);
      readings.push_back({reading.time,
                          {},
                          ensemble.depth_m + downward * distance_m,
                          shallow ? std::nullopt : reading.over_ground,
                          through_water});
    }
  }
  if (readings.size() == before && reading.over_ground) readings.push_back(reading);
}

}  // namespace fulmar
