#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <opencv2/core/mat.hpp>
#include <optional>

#include "fulmar/core/files.h"
#include "fulmar/core/time.h"

namespace fulmar {

// A frame that has not been looked at: a whole file, or pixels from a camera.
struct ArrivedFrame {
  Path file;  // Where it is, or where the pixels would be kept.
  UnixTime modified = 0;
  std::uintmax_t size_bytes = 0;
  bool may_be_deleted = true;  // Not if it was there before the mission.
  cv::Mat pixels;
  UnixTime time = 0;                // By the camera's clock at first, then by the mission's.
  std::optional<double> arrival_s;  // Uptime. Empty if it came while fulmar was not running.
  std::int64_t position = 0;
  double weight = 1;
};

// Frames waiting for the imaging thread. When too many wait, the oldest is shed and the next takes
// over its weight.
//
// So a frame's weight is settled before anyone has seen it. That matters: if shed frames counted
// for the one whose analysis crowded them out, a frame would weigh more for holding more, and every
// concentration would come out high. Without weights it would come out low, as overload comes in
// the densest patches.
class FrameQueue {
 public:
  explicit FrameQueue(std::size_t capacity) : capacity_(capacity), limit_(capacity) {}

  // Returns the frame that had to go, if any. Frames from before the start do not count against
  // the capacity for as long as imaging is gaining on them.
  [[nodiscard]] std::optional<ArrivedFrame> push(ArrivedFrame frame);
  // Waits for a frame. Empty once the queue is closed.
  [[nodiscard]] std::optional<ArrivedFrame> pop();
  void close();

 private:
  std::size_t capacity_;
  std::size_t limit_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<ArrivedFrame> frames_;
  bool closed_ = false;
};

}  // namespace fulmar
