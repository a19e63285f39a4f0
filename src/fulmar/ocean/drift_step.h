#pragma once

#include "fulmar/ocean/drift.h"
#include "fulmar/ocean/field_window.h"

// The inner loop of `drift`.

namespace fulmar {

// A particle under way.
struct Drifter {
  Particle* particle = nullptr;  // Up to date only between legs.
  GridPoint point;
  GridIndex index;
  double depth_m = 0;
  UnixTime time = 0;
  UnixTime end = 0;
  double next_step_s = 0;  // Where steps vary.
  Random random{0};
  std::array<float, 2> current_error{};  // In standard deviations.
  ParticleStatus status = ParticleStatus::kActive;
};

struct DriftLeg {
  const Grid& grid;
  const FieldWindow& window;
  const DriftOptions& options;
  double step_s;
  double direction;  // 1 or -1.
  UnixTime end;

  // How long a drifter has yet to go in this leg.
  [[nodiscard]] double seconds_left(const Drifter& drifter) const {
    if (drifter.status != ParticleStatus::kActive) return 0;
    return std::min(direction * (end - drifter.time), direction * (drifter.end - drifter.time));
  }
};

struct LegReport {
  std::int64_t steps = 0;
  bool unfinished = false;  // Some drifters wait at the window's edge, for a new window.
};

// Moves up to kLanes drifters to the end of the leg.
[[nodiscard]] LegReport advance(const DriftLeg& leg, std::span<Drifter> drifters);

}  // namespace fulmar
