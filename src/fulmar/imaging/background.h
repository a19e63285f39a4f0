#pragma once

// What the camera sees of empty water: the light, and the dirt on the window.
//
// It is made from seven keyframes, one in every 16 frames, and made anew at each keyframe. So it
// spans about 100 frames, and only what does not move at all in that time becomes part of it. It
// depends on those seven raw frames and on nothing else, which is why results are the same for any
// number of threads, shards or restarts.

#include <memory>
#include <optional>
#include <vector>

#include "fulmar/imaging/keyframes.h"
#include "fulmar/imaging/usable_area.h"

namespace fulmar {

struct Background {
  cv::Size frame_size;
  int frame_type = 0;
  bool bright_objects = false;
  cv::Mat_<Level> levels;  // Of the usable area's region; 0 where it is not usable.
  UsableArea usable;
  std::optional<int> saturation;  // The camera's highest number, if parts of the frame reach it.
  std::vector<Probe> probes;      // In the usable area, dimmest first.
  double level = 0;               // The median of the usable area.
  double noise = 0;               // Between keyframes at that level; 0 if there is only one.
};

// From one to seven keyframes. A single one shows nothing of what moves, so its background is the
// smooth light alone.
[[nodiscard]] Background make_background(const Keyframes& keyframes, bool bright_objects);

// The background for frames as they arrive. From frame 96 on it is the one that
// `keyframe_positions` gives; before that it is made of the frames seen so far, and of the first
// alone it is poor.
class LiveBackground {
 public:
  LiveBackground(cv::Rect region, bool bright_objects)
      : region_(region), bright_objects_(bright_objects) {}

  // Takes in the next frame, and returns the background to hold it against.
  [[nodiscard]] std::shared_ptr<const Background> next(const cv::Mat& frame);

 private:
  cv::Rect region_;
  bool bright_objects_;
  std::int64_t position_ = 0;
  std::vector<std::int64_t> positions_;
  Keyframes keyframes_;
  std::shared_ptr<const Background> background_;
};

}  // namespace fulmar
