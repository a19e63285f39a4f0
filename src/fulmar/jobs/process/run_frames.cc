#include "fulmar/jobs/process/run_frames.h"

#include <tbb/enumerable_thread_specific.h>

#include "fulmar/core/allocator.h"
#include "fulmar/jobs/in_order.h"
#include "fulmar/jobs/process/backgrounds.h"
#include "fulmar/jobs/threads.h"

namespace fulmar {
namespace {

struct SampleTake {
  std::size_t sample = 0;
  Take take;
};

struct Work {
  std::int64_t index = 0;
  SampleTake from;
  cv::Mat frame;  // Read beforehand only if it comes from a reel.
  std::string failure;
  LazyBackground background;
  LazyBackground upcoming;  // Made ahead of need, so that no thread has to wait for it.
};

void read_into(FrameList& list, Work& work, cv::Mat& frame) {
  try {
    list.read(work.index, frame);
  } catch (const FileError& error) {
    work.failure = error.what();
  }
}

AnalysedFrame analyse(FrameList& list, const FrameAnalyser& analyser, Work& work, cv::Mat& buffer) {
  const bool in_reel = list.frames()[work.index].page >= 0;
  if (!in_reel) read_into(list, work, buffer);
  const cv::Mat& frame = in_reel ? work.frame : buffer;
  if (!work.failure.empty()) return {{.status = "damaged", .reason = work.failure}};
  const bool is_still = analyser.options().is_still();
  if (!is_still && work.background->get()) return analyser.analyse(frame, *work.background->get());
  try {
    if (is_still) return analyser.analyse_still(frame);
    const Keyframe fits(frame, analyser.options().region_rect());
  } catch (const Error& error) {
    throw FileError(list.path(work.index), "{}", error.what());
  }
  return {{.status = "no_background", .reason = "none of its keyframes can be read"}};
}

std::unique_ptr<TakeBackgrounds> backgrounds_of(FrameList& list, Take take,
                                                const AnalysisOptions& options,
                                                Progress& progress) {
  if (options.is_still()) return nullptr;
  const std::optional<bool> bright_objects = options.bright_objects();
  auto backgrounds =
      std::make_unique<TakeBackgrounds>(list, take, options.region_rect(), bright_objects);
  if (!bright_objects && backgrounds->bright_objects()) {
    progress.note(fmt::format("{}: objects are brighter than the field (see --polarity)",
                              list.frames()[take.begin].file));
  }
  if (take.end - take.begin < 3) {
    progress.warn(
        fmt::format("{}: with under three frames, dirt cannot be told from plankton; for "
                    "still images see --preset",
                    list.path(take.begin).string()));
  }
  return backgrounds;
}

// Several takes only if they are of still images, which need no background.
void run_takes(std::span<const PlannedFrames> samples, std::span<const SampleTake> takes,
               const FrameAnalyser& analyser, Progress& progress, const TakeFrame& finished) {
  auto current = takes.begin();
  std::int64_t next = current->take.begin;
  const auto has_more = [&] {
    while (current != takes.end()) {
      while (next < current->take.end && !samples[current->sample].plan.needs(next)) ++next;
      if (next < current->take.end) return !progress.cancelled();
      if (++current != takes.end()) next = current->take.begin;
    }
    return false;
  };
  if (!has_more()) return;
  FrameList& first_list = samples[current->sample].list;
  const auto backgrounds = backgrounds_of(first_list, current->take, analyser.options(), progress);
  const auto start = [&]() -> std::optional<Work> {
    if (!has_more()) return std::nullopt;
    Work work{next++, *current};
    const auto& [list, plan] = samples[current->sample];
    const Take take = current->take;
    if (backgrounds) work.background = backgrounds->at(work.index);
    const std::int64_t later = work.index + kKeyframeSpacing;
    if (list.frames()[work.index].page >= 0) {
      read_into(list, work, work.frame);
    } else if (backgrounds && (work.index - take.begin) % kKeyframeSpacing == 2 &&
               later < take.end && plan.needs(later)) {
      work.upcoming = backgrounds->at(later);
    }
    return work;
  };
  using Done = std::pair<std::size_t, AnalysedFrame>;
  tbb::enumerable_thread_specific<cv::Mat> buffers;
  const auto work_on = [&](Work work) {
    const auto& [list, plan] = samples[work.from.sample];
    AnalysedFrame analysed = analyse(list, analyser, work, buffers.local());
    plan.describe(work.from.take, work.index, analysed.record);
    if (work.upcoming) work.upcoming->get();
    return Done(work.from.sample, std::move(analysed));
  };
  const auto hand_over = [&](Done done) { finished(done.first, std::move(done.second)); };
  // Work on a reel carries its pixels, so less of it is kept waiting.
  const bool in_reel = first_list.frames()[next].page >= 0;
  work_in_order(in_reel ? 2 : 8, start, work_on, hand_over);
}

}  // namespace

AnalysedFrame analyse_one(FrameList& list, std::int64_t index, const FrameAnalyser& analyser,
                          cv::Mat& pixels, Progress& progress) {
  const std::vector<Take> takes = list.takes();
  const Take take = *std::ranges::upper_bound(takes, index, {}, &Take::end);
  const auto backgrounds = backgrounds_of(list, take, analyser.options(), progress);
  Work work{index};
  if (backgrounds) work.background = backgrounds->at(index);
  if (list.frames()[index].page >= 0) read_into(list, work, work.frame);
  pixels = work.frame;
  AnalysedFrame analysed = analyse(list, analyser, work, pixels);
  if (!work.failure.empty()) pixels.release();
  return analysed;
}

void run_frames(std::span<const PlannedFrames> samples, const FrameAnalyser& analyser,
                std::optional<int> threads, Progress& progress, const TakeFrame& finished) {
  // Keyframes and backgrounds come and go on every thread. Left to itself, malloc keeps the room
  // for them in each thread's heap, and memory creeps up by half over a long run.
  tune_allocator(8 << 20, 16 << 20);
  std::vector<SampleTake> takes;
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    for (const Take take : samples[sample].list.takes()) takes.push_back({sample, take});
  }
  const std::size_t at_once = analyser.options().is_still() ? takes.size() : 1;
  run_on_threads(threads, [&] {
    for (std::size_t first = 0; first < takes.size(); first += at_once) {
      run_takes(samples, std::span(takes).subspan(first, at_once), analyser, progress, finished);
    }
  });
}

}  // namespace fulmar
