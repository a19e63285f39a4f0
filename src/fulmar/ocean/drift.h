#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fulmar/core/progress.h"
#include "fulmar/ocean/current_field.h"
#include "fulmar/ocean/mixing.h"
#include "fulmar/ocean/sun.h"

namespace fulmar {

enum class ParticleStatus : std::uint8_t {
  kActive,
  kStranded,     // The current carried it ashore.
  kDeparted,     // It left the field.
  kOnLand,       // The last three never started.
  kBelowSeabed,  // Or below the deepest level of the field.
  kOutside,
};
inline constexpr std::array<std::string_view, 6> kParticleStatusNames{
    "active", "stranded", "departed", "on_land", "below_seabed", "outside"};

struct Particle {
  GeoPoint place;
  double depth_m = 0;
  UnixTime time = 0;  // Of the place. It stays behind when the particle stops.
  UnixTime end = 0;   // Before `time`, to trace the water backwards.
  const DielMigration* migration = nullptr;
  ParticleStatus status = ParticleStatus::kActive;
};

enum class Integrator { kEuler, kHeun, kKutta, kClassic, kBogackiShampine, kDormandPrince };

struct DriftOptions {
  Integrator integrator = Integrator::kClassic;
  // The longest fixed step. By default 15 minutes, or half a cell at 1 m/s if that is less.
  std::optional<double> step_s;
  double tolerance_m = 0.1;  // For each variable step.
  double diffusivity_m2_s = 0;
  std::optional<VerticalMixing> mixing;
  // Each particle follows a current of its own, which is off by the field's sd, or by this one.
  // The error changes slowly, so the cloud first spreads in proportion to time.
  std::optional<double> current_sd_m_s;
  double error_lifetime_s = 6 * 3600;
  std::uint64_t seed = 0;

  // Called before the first step and then at this interval, with the particles brought up to date.
  std::optional<double> snapshot_s;
  std::function<void(UnixTime)> snapshot;
  // Called once the particles that cannot start have their status, before any work is done.
  std::function<void()> started;
};

struct DriftReport {
  std::int64_t steps = 0;  // Summed over particles, rejected ones too.
  double step_s = 0;
};

// Moves each particle to its end time, or until it stops. All go the same way in time.
//
// Steps end exactly on the field's times, where its interpolation has a kink. The whole of each
// step is tested against the coast. The current may strand a particle, but a random step on to land
// is just not taken, which keeps a basin evenly mixed. Where the water shoals a particle is lifted.
// Each has a random stream of its own, so the result does not depend on threads or on the others.
//
// Throws Error if a start or end lies outside the field's times.
DriftReport drift(CurrentField& field, std::span<Particle> particles, const DriftOptions& options,
                  Progress& progress);

}  // namespace fulmar
