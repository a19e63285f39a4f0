// A frame to measured objects on one thread, beside a plain OpenCV pipeline in float.

#include <fmt/format.h>

#include <chrono>
#include <deque>
#include <opencv2/imgproc.hpp>

#include "fulmar/imaging/segment.h"
#include "fulmar/sim/scene.h"

namespace fulmar {
namespace {

constexpr std::size_t kWindow = 5;

// The steps of PyOPIA in OpenCV: each channel over the running mean of five frames, the darkest
// channel, a fixed threshold, connected regions and their moments. It reuses its buffers.
class PlainPipeline {
 public:
  std::size_t count_objects(const cv::Mat& frame) {
    cv::Mat colour;
    if (recent_.size() > kWindow) {
      colour = recent_.front();
      recent_.pop_front();
    }
    frame.convertTo(colour, CV_32F);
    if (sum_.empty()) sum_ = cv::Mat::zeros(colour.size(), colour.type());
    cv::divide(colour, sum_, ratio_, static_cast<double>(recent_.size()));
    sum_ += colour;
    recent_.push_back(colour);
    if (recent_.size() > kWindow) sum_ -= recent_.front();
    cv::split(ratio_, channels_);
    cv::min(channels_[0], channels_[1], darkest_);
    cv::min(darkest_, channels_[2], darkest_);
    cv::compare(darkest_, 0.85, mask_, cv::CMP_LT);
    const int labels = cv::connectedComponentsWithStats(mask_, labels_, stats_, centroids_);
    std::size_t objects = 0;
    for (int label = 1; label < labels; ++label) {
      const int* stats = stats_.ptr<int>(label);
      const cv::Rect box(stats[0], stats[1], stats[2], stats[3]);
      objects += cv::moments(labels_(box) == label, true).m00 >= 12 ? 1 : 0;
    }
    return objects;
  }

 private:
  std::deque<cv::Mat> recent_;
  std::vector<cv::Mat> channels_;
  cv::Mat sum_, ratio_, darkest_, mask_, labels_, stats_, centroids_;
};

// The least that OpenCV can do in float: grey from the start, and contours for regions.
class LeanPipeline {
 public:
  std::size_t count_objects(const cv::Mat& frame) {
    cv::Mat grey;
    if (recent_.size() > kWindow) {
      grey = recent_.front();
      recent_.pop_front();
    }
    frame.convertTo(colour_, CV_32F);
    cv::cvtColor(colour_, grey, cv::COLOR_RGB2GRAY);
    if (sum_.empty()) sum_ = cv::Mat::zeros(grey.size(), CV_32F);
    cv::divide(grey, sum_, ratio_, static_cast<double>(recent_.size()));
    cv::compare(ratio_, 0.85, mask_, cv::CMP_LT);
    sum_ += grey;
    recent_.push_back(grey);
    if (recent_.size() > kWindow) sum_ -= recent_.front();
    std::vector<std::vector<cv::Point>> contours;
    cv::findContours(mask_, contours, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
    return std::ranges::count_if(contours,
                                 [](const auto& line) { return cv::moments(line).m00 >= 12; });
  }

 private:
  std::deque<cv::Mat> recent_;
  cv::Mat colour_, sum_, ratio_, mask_;
};

struct Timing {
  double ms_per_frame = INFINITY;
  double objects_per_frame = 0;
};

// The best of five rounds, after some frames to warm up.
Timing time_frames(const std::vector<cv::Mat>& frames, int warm_up, int round_length,
                   const std::function<std::size_t(const cv::Mat&)>& count_objects) {
  std::size_t next = 0;
  for (int frame = 0; frame < warm_up; ++frame) count_objects(frames[next++ % frames.size()]);
  Timing best;
  for (int round = 0; round < 5; ++round) {
    double objects = 0;
    const auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < round_length; ++frame)
      objects += count_objects(frames[next++ % frames.size()]);
    const std::chrono::duration<double, std::milli> elapsed =
        std::chrono::steady_clock::now() - start;
    best = {std::min(best.ms_per_frame, elapsed.count() / round_length), objects / round_length};
  }
  return best;
}

void compare(const std::string& shapes, double objects) {
  // Far more than any cache holds, and a count that shares no factor with the keyframe spacing.
  const Scene scene({.shapes = shapes, .objects = objects, .seed = 1001});
  std::vector<cv::Mat> frames(13);
  for (std::size_t index = 0; index < frames.size(); ++index)
    frames[index] = scene.render(index).image;
  LiveBackground backgrounds({}, false);
  const Timing ours = time_frames(frames, 112, 2 * kKeyframeSpacing, [&](const cv::Mat& frame) {
    return segment_frame(frame, *backgrounds.next(frame)).objects.size();
  });
  const auto time_baseline = [&](auto pipeline) {
    return time_frames(frames, 8, 4,
                       [&](const cv::Mat& frame) { return pipeline.count_objects(frame); });
  };
  const Timing plain = time_baseline(PlainPipeline());
  const Timing lean = time_baseline(LeanPipeline());
  fmt::print(
      "  {:4.0f} {:8} {:5.2f} ms ({:4.0f} found) | plain OpenCV {:5.1f} ms ({:4.0f}) {:4.1f}x | "
      "lean OpenCV {:4.1f} ms {:.1f}x\n",
      objects, shapes, ours.ms_per_frame, ours.objects_per_frame, plain.ms_per_frame,
      plain.objects_per_frame, plain.ms_per_frame / ours.ms_per_frame, lean.ms_per_frame,
      lean.ms_per_frame / ours.ms_per_frame);
}

}  // namespace
}  // namespace fulmar

int main(int argc, char** argv) {
  cv::setNumThreads(0);
  fmt::print(
      "2448 x 2048 RGB frames in memory, one thread, background upkeep included "
      "(target: 5x at 300 objects)\n");
  if (argc == 3) {
    fulmar::compare(argv[1], std::stod(argv[2]));
    return 0;
  }
  fulmar::compare("discs", 20);
  fulmar::compare("discs", 300);
  fulmar::compare("plankton", 300);
  fulmar::compare("discs", 2000);
}
