#pragma once

#include "fulmar/formats/frames/frame_list.h"
#include "fulmar/jobs/frame_pipeline.h"

namespace fulmar {

// What `process` has to do for one sample.
class FramePlan {
 public:
  // Compares the listed frames from `wanted.begin` to `wanted.end` with the stored ones. A frame is
  // up to date if it, its keyframes and the settings are what they were. Those get their time,
  // position and volume refreshed here, since none of that needs their pixels.
  FramePlan(Dataset& dataset, const SampleRecord& sample, const FrameList& list, Take wanted,
            std::string settings_recipe);

  [[nodiscard]] bool needs(std::int64_t index) const { return needed_[index]; }
  [[nodiscard]] std::int64_t needed_count() const;

  // Fills in the frame's name, position, time and recipe.
  void describe(Take take, std::int64_t index, FrameRecord& record) const;

 private:
  void number_frames(Dataset& dataset, RowId sample_id);

  const FrameList& list_;
  std::string settings_recipe_;
  std::vector<std::int64_t> positions_;
  std::vector<bool> needed_;
};

}  // namespace fulmar
