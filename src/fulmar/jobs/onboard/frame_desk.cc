#include "fulmar/jobs/onboard/frame_desk.h"

#include <sys/resource.h>
#include <unistd.h>

#include "fulmar/imaging/opencv_threads.h"
#include "fulmar/jobs/onboard/imc_link.h"
#include "fulmar/jobs/onboard/live_camera.h"

namespace fulmar {
namespace {

constexpr double kBeforeMissionS = 600;
constexpr std::size_t kLongestCatchUp = 1500;
constexpr double kDoubtS = 5;
constexpr double kNoFramesS = 30;

// So that a full load slows neither steering nor an autopilot on the same computer.
void yield_to_other_threads() {
  setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 5);
}

}  // namespace

std::unique_ptr<LiveSource> open_frame_source(const OnboardOptions& options) {
#ifdef __linux__
  if (options.camera.name.empty()) return std::make_unique<FolderWatch>(options.frames);
#else
  if (options.camera.name.empty()) throw Error("only Linux can watch a folder for frames");
#endif
  return std::make_unique<LiveCamera>(options.camera, options.frames);
}

FrameDesk::FrameDesk(const OnboardOptions& options, const FrameAnalyser& analyser,
                     const Dataset& dataset, const SampleRecord& sample, Logbook& logbook)
    : logbook_(logbook),
      source_(open_frame_source(options)),
      next_position_(dataset
                         .value<std::int64_t>(
                             "SELECT max(position) + 1 FROM frames WHERE sample_id = ?", sample.id)
                         .value_or(0)),
      last_arrival_s_(uptime_s()),
      queue_(options.queue_frames) {
  take_backlog(dataset, sample);
  thread_ = std::jthread([this, &analyser] {
    yield_to_other_threads();
    prepare_thread_for_images();
    Imager imager(analyser);
    while (auto frame = queue_.pop()) hand_back(imager.take(std::move(*frame)));
    hand_back(imager.finish());
  });
}

void FrameDesk::take_backlog(const Dataset& dataset, const SampleRecord& sample) {
  arrived_ = source_->backlog([&](const std::string& name) {
    return dataset
        .value<RowId>("SELECT id FROM frames WHERE sample_id = ? AND name = ?", sample.id, name)
        .has_value();
  });
  const UnixTime first_start = *sample.time;
  const std::size_t older = std::erase_if(arrived_, [&](const ArrivedFrame& frame) {
    return frame.modified < first_start - kBeforeMissionS;
  });
  if (older > 0) {
    logbook_.note("frames",
                  fmt::format("{} frames from before this mission are left alone", older));
  }
  for (ArrivedFrame& frame : arrived_) frame.may_be_deleted = frame.modified > first_start;
  too_many_ = arrived_.size() - std::min(arrived_.size(), kLongestCatchUp);
}

void FrameDesk::poll_source() {
  try {
    for (ArrivedFrame& frame : source_->poll()) {
      last_arrival_s_ = *frame.arrival_s;
      arrived_.push_back(std::move(frame));
    }
    if (uptime_s() - last_arrival_s_ > kNoFramesS) {
      throw Error("no frame has come for {} s; see `frames` and `camera`", kNoFramesS);
    }
  } catch (const Error& error) {
    logbook_.warn_rarely("camera", error.what());
  }
}

void FrameDesk::dispatch(OnboardPilot& pilot) {
  const bool is_first_lot = !std::exchange(has_dispatched_, true);
  for (ArrivedFrame& frame : std::exchange(arrived_, {})) {
    frame.position = next_position_++;
    pilot.place(frame);
    if (is_first_lot) frame.arrival_s.reset();  // They waited for the clock, which is no overload.
    if (too_many_ > 0) {
      --too_many_;
      hand_back({left_out(std::move(frame), "missed", "it came while fulmar was not running")});
    } else if (auto shed = queue_.push(std::move(frame))) {
      logbook_.warn_rarely("overload",
                           "imaging cannot keep up; frames are shed and the rest weighted");
      hand_back({left_out(std::move(*shed), "shed",
                          "imaging was overloaded; the next frame stands for it")});
    }
  }
}

void FrameDesk::hand_back(std::vector<SeenFrame> frames) {
  const std::scoped_lock lock(mutex_);
  std::ranges::move(frames, std::back_inserter(seen_));
}

// A writer may close a file and go on with it. So a damaged frame waits a little for a whole one of
// the same name.
std::vector<SeenFrame> FrameDesk::collect() {
  std::vector<SeenFrame> fresh;
  {
    const std::scoped_lock lock(mutex_);
    fresh.swap(seen_);
  }
  std::vector<SeenFrame> settled;
  for (SeenFrame& frame : fresh) {
    doubtful_.remove_if(
        [&](const auto& each) { return each.second.arrived.file == frame.arrived.file; });
    if (frame.analysed.record.status == kStatusDamaged && frame.arrived.pixels.empty()) {
      doubtful_.emplace_back(uptime_s() + kDoubtS, std::move(frame));
    } else {
      settled.push_back(std::move(frame));
    }
  }
  for (; !doubtful_.empty() && doubtful_.front().first < uptime_s(); doubtful_.pop_front()) {
    settled.push_back(std::move(doubtful_.front().second));
  }
  for (const SeenFrame& frame : settled) {
    const FrameRecord& record = frame.analysed.record;
    if (record.status == kStatusOk || record.status == "shed") continue;
    logbook_.warn_rarely(record.status,
                         fmt::format("{} is {}: {}", record.name, record.status, record.reason));
  }
  return settled;
}

std::vector<SeenFrame> FrameDesk::finish() {
  queue_.close();
  thread_.join();
  return collect();
}

}  // namespace fulmar
