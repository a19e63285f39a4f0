// Video decoding, loaded on first use because its libraries take long to load.

#include <cstdlib>
#include <opencv2/videoio.hpp>

#include "fulmar/formats/frames/reel.h"

namespace fulmar {
namespace {

class VideoReel : public Reel {
 public:
  explicit VideoReel(std::string file) : file_(std::move(file)) {}

  Length measure() override {
    // The header's count is an estimate. Counting packets is exact, and needs no decoding.
    cv::VideoCapture packets(file_, cv::CAP_FFMPEG, {cv::CAP_PROP_FORMAT, -1});
    if (!packets.isOpened()) return {};
    Length length{0, static_cast<std::int64_t>(packets.get(cv::CAP_PROP_FRAME_COUNT)),
                  packets.get(cv::CAP_PROP_FPS)};
    while (packets.grab()) ++length.frames;
    return length;
  }

  cv::Mat read(std::int64_t index) override {
    if (!capture_.isOpened() || index < next_) {
      capture_.open(file_, cv::CAP_FFMPEG);
      next_ = 0;
    }
    for (; next_ < index; ++next_) capture_.grab();
    ++next_;
    cv::Mat frame;
    capture_.read(frame);
    return frame;
  }

 private:
  std::string file_;
  cv::VideoCapture capture_;
  std::int64_t next_ = 0;
};

}  // namespace

extern "C" Reel* open_video(const char* file) {
  setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 0);  // Quiet: the caller reports what fails.
  return new VideoReel(file);
}

}  // namespace fulmar
