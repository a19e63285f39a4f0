#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "fulmar/ocean/dvl.h"

// PD0, the binary output of Teledyne RDI's current profilers and Doppler velocity logs.

namespace fulmar {

enum class Pd0Axes { kBeam, kInstrument, kShip, kEarth };

// Motion relative to the instrument. Outside the beam axes the fourth value is the error velocity.
struct Pd0Echo {
  std::array<double, 4> velocity_m_s{};  // NaN where there is no value.
  std::array<int, 4> correlation{255, 255, 255, 255};
  std::array<int, 4> percent_good{100, 100, 100, 100};
};

struct Pd0Ensemble {
  UnixTime time = 0;
  Pd0Axes axes = Pd0Axes::kBeam;
  bool faces_up = false;
  bool convex = true;
  bool levelled = false;  // The instrument has already taken pitch and roll out of its ship axes.
  double beam_angle = 0;  // Radians, like the alignment.
  double heading_alignment = 0;
  Attitude attitude;
  double depth_m = 0;
  double first_cell_m = 0;
  double cell_length_m = 0;
  std::vector<Pd0Echo> cells;
  std::optional<Pd0Echo> bottom;
  std::optional<double> bottom_range_m;  // The shortest of the beams'.
};

struct Pd0Report {
  std::int64_t ensembles = 0;
  std::int64_t bad_checksums = 0;
  std::int64_t cut_off = 0;     // By the end of the file, or by the start of the next ensemble.
  std::int64_t unreadable = 0;  // With a good checksum, but no leader or no real date.
  std::int64_t skipped_bytes = 0;
};

// Visits each sound ensemble, and skips and counts whatever lies between them.
Pd0Report read_pd0(std::string_view bytes, const std::function<void(const Pd0Ensemble&)>& visit);

struct Pd0Screening {
  int min_correlation = 64;
  int min_percent_good = 25;
  double max_error_m_s = 0.3;
  double min_depth_m = 2;   // Of the instrument. Waves and bubbles spoil what it measures above.
  bool three_beam = false;  // Also take cells that one beam missed. Nothing checks those.
  bool stationary = false;  // A mooring: it needs no bottom lock.
};

struct Pd0CellCounts {
  std::int64_t used = 0;
  std::int64_t poor = 0;
  std::int64_t side_lobe = 0;  // So near the seabed or the surface that its echo drowns theirs.
  std::int64_t too_shallow = 0;
  std::int64_t no_bottom_lock = 0;  // Good otherwise, and kept for dead reckoning.
};

// Appends a reading in earth axes for each good cell. The positions are left at zero.
void append_readings(const Pd0Ensemble& ensemble, const Pd0Screening& screening,
                     std::vector<DvlReading>& readings, Pd0CellCounts& counts);

}  // namespace fulmar
