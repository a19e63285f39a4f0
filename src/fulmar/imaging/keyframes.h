#pragma once

// The few frames from which a background is made.

#include <memory>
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

// Keyframes that belong together, with their flicker and noise.
struct Window {
  Keyframes keyframes;
  CombineRule rule;
  LightFit light;
};

// Passes over those that differ from most in size or brightness.
[[nodiscard]] Window make_window(const Keyframes& candidates, bool bright_objects);

// See `combine_keyframes`. `smooth` has one pixel for each `scale` x `scale` of the plane.
[[nodiscard]] cv::Mat_<Level> combine(const Window& window, cv::Mat_<Level> Keyframe::* plane,
                                      const cv::Mat_<Level>& smooth, int scale);

// Of a plane of cells.
[[nodiscard]] cv::Mat_<Level> temporal_median(const Window& window,
                                              cv::Mat_<Level> Keyframe::* plane);
[[nodiscard]] cv::Mat_<Level> without_specks(const cv::Mat_<Level>& cells);

struct Polarity {
  bool bright_objects = false;
  bool from_objects = false;  // If not, nothing stood out, and it says whether the field is dark.
};

// Whether what comes and goes in these frames is brighter than the field.
[[nodiscard]] Polarity find_polarity(const Keyframes& keyframes);

}  // namespace fulmar
