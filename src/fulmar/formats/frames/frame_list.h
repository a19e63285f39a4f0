#pragma once

#include <optional>

#include "fulmar/core/progress.h"
#include "fulmar/core/time.h"
#include "fulmar/formats/frames/reel.h"

namespace fulmar {

struct FrameClock {
  std::optional<double> frames_per_s;  // For frames whose names hold no time.
  std::optional<UnixTime> start;       // Of the first of those. Otherwise 1970 stands in.
  double offset_s = 0;                 // Added to every time.
};

struct ListedFrame {
  std::string file;        // Relative to the list's folder.
  std::int64_t page = -1;  // Within a reel.
  std::optional<UnixTime> time;
  std::uint64_t stamp = 0;  // Changes when the file does.

  [[nodiscard]] std::string name() const;
};

// Frames that follow each other under one camera: no background spans two takes.
struct Take {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// The frames of one input in order: by the times in their names, or else in natural order.
class FrameList {
 public:
  // `files` lie under `folder`. Of a frame saved in two formats, one is taken.
  FrameList(Path folder, const std::vector<Path>& files, const FrameClock& clock,
            Progress& progress);

  [[nodiscard]] const std::vector<ListedFrame>& frames() const { return frames_; }
  [[nodiscard]] Path path(std::int64_t index) const { return folder_ / frames_[index].file; }

  // A new one starts with each subfolder and reel, and after a long pause.
  [[nodiscard]] std::vector<Take> takes() const;

  // Frames in reels are read by one thread at a time, and fastest in order. Others by any thread.
  // Throws FileError with the cause.
  void read(std::int64_t index, cv::Mat& frame);

 private:
  void add_file(const Path& file, const FrameClock& clock, Progress& progress);

  Path folder_;
  std::vector<ListedFrame> frames_;
  std::string reel_file_;
  std::unique_ptr<Reel> reel_;
  std::int64_t latest_index_ = -1;  // A keyframe is asked for twice in a row.
  cv::Mat latest_;
};

// The frame and video files in a folder, or if it holds none itself, in the folders under it.
[[nodiscard]] std::vector<Path> find_frame_files(const Path& folder);

}  // namespace fulmar
