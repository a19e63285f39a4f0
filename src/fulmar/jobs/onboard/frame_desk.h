#pragma once

#include <list>
#include <thread>

#include "fulmar/jobs/onboard/folder_watch.h"
#include "fulmar/jobs/onboard/pilot.h"

namespace fulmar {

// The camera or the watched folder, as the options say.
[[nodiscard]] std::unique_ptr<LiveSource> open_frame_source(const OnboardOptions& options);

// Carries frames from their source to the imaging thread, and brings the results back. The thread
// that steers calls it, and is never kept waiting.
class FrameDesk {
 public:
  // Frames that are in the folder already, and not yet in the sample, come first.
  FrameDesk(const OnboardOptions& options, const FrameAnalyser& analyser, const Dataset& dataset,
            const SampleRecord& sample, Logbook& logbook);
  FrameDesk(const FrameDesk&) = delete;
  FrameDesk& operator=(const FrameDesk&) = delete;
  ~FrameDesk() { queue_.close(); }

  void poll_source();
  // Gives the frames that have come their time, and queues them.
  void dispatch(OnboardPilot& pilot);
  [[nodiscard]] std::vector<SeenFrame> collect();
  // Stops imaging. What is still queued is left for the next start.
  [[nodiscard]] std::vector<SeenFrame> finish();

 private:
  void take_backlog(const Dataset& dataset, const SampleRecord& sample);
  void hand_back(std::vector<SeenFrame> frames);

  Logbook& logbook_;
  std::unique_ptr<LiveSource> source_;
  std::vector<ArrivedFrame> arrived_;
  std::size_t too_many_ = 0;  // Of the first in `arrived_`.
  bool has_dispatched_ = false;
  std::int64_t next_position_;
  double last_arrival_s_;
  std::list<std::pair<double, SeenFrame>> doubtful_;  // With the uptime at which doubt ends.
  FrameQueue queue_;
  std::mutex mutex_;
  std::vector<SeenFrame> seen_;
  std::jthread thread_;
};

}  // namespace fulmar
