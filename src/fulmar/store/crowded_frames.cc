#include "fulmar/store/crowded_frames.h"

#include <fmt/format.h>

namespace fulmar {

std::string VolumeFactors::extra_for(double factor) {
  return factor == 1 ? "" : fmt::format(R"({{"volume_factor":{:.4f}}})", factor);
}

VolumeFactors::VolumeFactors(const Survey& survey) : survey_(survey) {
  for (const Dataset& dataset : survey.datasets()) {
    for (Query query(dataset,
                     "SELECT id, extra ->> 'volume_factor' AS factor FROM frames "
                     "WHERE factor NOT NULL");
         query.next();) {
      const auto frame = query.get<RowId>();
      query.read(by_frame_[{&dataset, frame}]);
    }
  }
}

double VolumeFactors::of(const Sighting& sighting, const SelectedObject& object) const {
  const Dataset* dataset = survey_.samples()[survey_.parcels()[sighting.parcel].sample].dataset;
  const auto found = by_frame_.find({dataset, object.frame_id.value_or(0)});
  return found == by_frame_.end() ? 1 : found->second;
}

}  // namespace fulmar
