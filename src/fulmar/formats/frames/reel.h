#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>

#include "fulmar/core/files.h"

namespace fulmar {

// A file of many frames that can only be read in order: a video, or a TIFF of several pages.
class Reel {
 public:
  struct Length {
    std::int64_t frames = 0;
    std::int64_t declared_frames = 0;  // By its header. More than `frames` if it is cut short.
    double frames_per_s = 0;           // 0 if it does not say.
  };

  virtual ~Reel() = default;
  [[nodiscard]] virtual Length measure() = 0;

  // In OpenCV's channel order; empty if it cannot be decoded. Going back starts the file again.
  [[nodiscard]] virtual cv::Mat read(std::int64_t index) = 0;
};

[[nodiscard]] bool is_video_file(const Path& file);
[[nodiscard]] bool is_tiff_file(const Path& file);
[[nodiscard]] std::unique_ptr<Reel> open_reel(const Path& file);

}  // namespace fulmar
