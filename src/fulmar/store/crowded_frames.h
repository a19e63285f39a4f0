#pragma once

#include <map>

#include "fulmar/store/survey.h"

namespace fulmar {

// In a crowded frame the weights add the objects that are hidden in clumps, but their matter is in
// those clumps already. So sums of volume or mass take each object times its frame's factor.
class VolumeFactors {
 public:
  // What a frame's `extra` holds for this.
  [[nodiscard]] static std::string extra_for(double factor);

  explicit VolumeFactors(const Survey& survey);

  [[nodiscard]] double of(const Sighting& sighting, const SelectedObject& object) const;

 private:
  const Survey& survey_;
  std::map<std::pair<const Dataset*, RowId>, double> by_frame_;
};

}  // namespace fulmar
