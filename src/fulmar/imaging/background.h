#pragma once

// What the camera sees of empty water: the light, and the dirt on the window.
//
// It is made from seven keyframes, one in every 16 frames, and made anew at each keyframe. So it
// spans about 100 frames, and an object has to stay put for that long to become part of it. It
// depends on those seven raw frames and on nothing else, which is why results are the same for any
// number of threads, shards or restarts.

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "fulmar/imaging/light.h"
#include "fulmar/imaging/usable_area.h"

namespace fulmar {

inline constexpr std::int64_t kKeyframeSpacing = 16;

// The keyframes for the frame at `position` among `frame_count`: the latest seven, or at the start
// the first seven. A run too short for that has them spread evenly.
[[nodiscard]] std::vector<std::int64_t> keyframe_positions(std::int64_t position,
                                                           std::int64_t frame_count);

struct Keyframe {
  // An empty region is the whole frame. Throws Error if it lies outside the frame.
  Keyframe(const cv::Mat& frame, cv::Rect region);

  cv::Size frame_size;
  int frame_type;
  cv::Rect region;
  cv::Mat_<Level> levels;  // Of the region.
  cv::Mat_<Level> cell_levels;
  cv::Mat_<std::uint16_t> cell_peaks;  // The brightest channel, in the camera's own numbers.
};

using Keyframes = std::vector<std::shared_ptr<const Keyframe>>;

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

// From one to seven keyframes. Those that differ from most in size or brightness are passed over.
// A single one shows nothing of what moves, so its background is the smooth light alone.
[[nodiscard]] Background make_background(const Keyframes& keyframes, bool bright_objects);

struct Polarity {
  bool bright_objects = false;
  bool from_objects = false;  // If not, nothing stood out, and it says whether the field is dark.
};

// Whether what comes and goes in these frames is brighter than the field.
[[nodiscard]] Polarity find_polarity(const Keyframes& keyframes);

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
