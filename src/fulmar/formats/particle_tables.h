#pragma once

#include <map>
#include <string>
#include <vector>

#include "fulmar/core/files.h"
#include "fulmar/ocean/mixing.h"
#include "fulmar/ocean/sun.h"

// The tables that `drift` reads. Each throws FileError, naming the line.

namespace fulmar {

struct ParticleStart {
  std::string id;
  std::string label;
  GeoPoint place;
  double depth_m = 0;
  std::optional<UnixTime> time;
  std::optional<double> per_l;  // The concentration that it was seeded from.
};

// latitude and longitude, and optionally id, time, depth_m and label. Without ids, rows count
// from 1.
[[nodiscard]] std::vector<ParticleStart> read_particle_starts(const Path& file);

// label, day_depth_m, night_depth_m and speed_m_s. The keys are in lower case.
[[nodiscard]] std::map<std::string, DielMigration> read_migrations(const Path& file);

// depth_m and diffusivity_m2_s.
[[nodiscard]] VerticalMixing read_mixing_profile(const Path& file);

}  // namespace fulmar
