#include "fulmar/jobs/drift_seeds.h"

#include <cmath>

#include "fulmar/store/survey.h"

namespace fulmar {
namespace {

constexpr double kBoxWidthM = 100;
constexpr double kBoxHeightM = 2;

struct Box3d {
  double volume_l = 0;
  std::map<int, double> organisms;  // By label.
};

struct Candidate {
  ParticleStart start;
  const Box3d* box;
  int label;
  double organisms;
};

bool is_complete(const Whereabouts& where) {
  return where.time && where.depth_m && where.latitude && where.longitude;
}

}  // namespace

std::vector<ParticleStart> seed_from_dataset(const Path& dataset, const ObjectFilter& filter,
                                             int count, std::uint64_t seed, Progress& progress) {
  Survey survey({{dataset}, filter});
  if (!survey.has_volume()) throw FileError(dataset, "it has no volumes, so no concentrations");

  std::map<std::array<double, 3>, Box3d> boxes;
  std::vector<Box3d*> box_of_parcel;
  std::optional<LocalFrame> frame;
  for (const Parcel& parcel : survey.parcels()) {
    Box3d*& box = box_of_parcel.emplace_back();
    const Whereabouts where = inherit({parcel.time, parcel.depth_m}, survey.describe(parcel).where);
    if (!parcel.left_out.empty() || !is_complete(where)) continue;
    const GeoPoint place{*where.latitude, *where.longitude};
    if (!frame) frame.emplace(place);
    const auto [east_m, north_m] = frame->to_local(place);
    box = &boxes[{std::round(east_m / kBoxWidthM), std::round(north_m / kBoxWidthM),
                  std::floor(*where.depth_m / kBoxHeightM)}];
    box->volume_l += parcel.volume_l * parcel.weight;
  }
  if (!frame) throw FileError(dataset, "none of its frames has a time, a depth and a position");

  std::vector<Candidate> candidates;
  std::int64_t unplaced = 0;
  double total = 0;
  survey.for_each_sighting([&](const Sighting& sighting, const SelectedObject& object) {
    Box3d* box = box_of_parcel[sighting.parcel];
    const Whereabouts& where = object.where;
    if (box == nullptr || !is_complete(where)) {
      ++unplaced;
      return;
    }
    const double organisms = sighting.weight * survey.parcels()[sighting.parcel].weight;
    box->organisms[sighting.label] += organisms;
    total += organisms / box->volume_l;
    candidates.push_back({{.label = object.label,
                           .place = {*where.latitude, *where.longitude},
                           .depth_m = std::max(0.0, *where.depth_m),
                           .time = where.time},
                          box,
                          sighting.label,
                          organisms});
  });
  if (total <= 0) throw FileError(dataset, "it has no sightings of that kind to seed from");
  if (unplaced > 0)
    progress.warn(fmt::format("{} objects have no place, and seed nothing", unplaced));

  // Systematic sampling: one draw places a comb of evenly spaced teeth.
  std::vector<ParticleStart> starts;
  double owed = Random(seed).uniform(1e-6, 1 - 1e-6);
  for (auto& [start, box, label, organisms] : candidates) {
    start.per_l = box->organisms.at(label) / box->volume_l;
    owed += count * organisms / box->volume_l / total;
    while (starts.size() < static_cast<std::size_t>(owed)) {
      start.id = std::to_string(starts.size() + 1);
      starts.push_back(start);
    }
  }
  return starts;
}

}  // namespace fulmar
