#include "fulmar/jobs/onboard/recorder.h"

#include <set>

#include "fulmar/formats/frames/frame_writer.h"
#include "fulmar/store/readings.h"

namespace fulmar {
namespace {

constexpr std::chrono::milliseconds kCommitInterval(300);
// While the disk is stalled, what waits for it is given up in the same order as when it is full.
constexpr std::size_t kMostWithPixels = 48 << 20;
constexpr std::size_t kMostWithCrops = 80 << 20;
constexpr std::size_t kMostPending = 96 << 20;

template <class T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

void drop_crops(SeenFrame& frame) {
  for (AnalysedObject& object : frame.analysed.objects) object.png = std::string();
}

std::size_t bytes_of(const SeenFrame& frame) {
  std::size_t bytes =
      sizeof frame + frame.arrived.pixels.total() * CV_ELEM_SIZE(frame.arrived.pixels.type());
  for (const AnalysedObject& object : frame.analysed.objects) {
    bytes += sizeof object + object.png.size() + object.mask.size() * sizeof object.mask[0];
  }
  return bytes;
}

}  // namespace

void RecordBatch::append(RecordBatch later) {
  move_to_end(later.frames, frames);
  move_to_end(later.readings, readings);
  move_to_end(later.events, events);
  move_to_end(later.answers, answers);
  if (!later.checkpoint.empty()) {
    journal_before += std::exchange(journal_after, {}) + later.journal_before;
    checkpoint = std::move(later.checkpoint);
  }
  journal_after += later.journal_after;
  pilot_state = std::move(later.pilot_state);
}

Recorder::Recorder(Dataset& dataset, const SampleRecord& sample, const OnboardOptions& options,
                   const FrameAnalyser& analyser, const SavedMission& saved)
    : dataset_(dataset),
      sample_id_(sample.id),
      settings_(to_json(options.mission)),
      frames_(dataset, sample, analyser),
      disk_(dataset, options.disk, options.frames),
      journal_is_broken_(saved.journal_settings != settings_),
      thread_(std::bind_front(&Recorder::run, this)) {}

void Recorder::add(RecordBatch batch) {
  const std::scoped_lock lock(mutex_);
  for (SeenFrame& frame : batch.frames) {
    if (pending_bytes_ > kMostWithPixels) frame.arrived.pixels.release();
    if (pending_bytes_ > kMostWithCrops) drop_crops(frame);
    pending_bytes_ += bytes_of(frame);
  }
  pending_bytes_ += batch.journal_after.size() + batch.readings.size() * sizeof(SensorValue);
  pending_.append(std::move(batch));
  if (pending_bytes_ > kMostPending) {
    overflowed_ = true;
    pending_bytes_ = 0;
    pending_.frames.clear();
    pending_.readings.clear();
    pending_.journal_before = pending_.journal_after = "";
  }
  if (!pending_.answers.empty()) wake_.notify_one();
}

Recorder::News Recorder::take_news() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(news_, {});
}

void Recorder::warn(std::string message) {
  const std::scoped_lock lock(mutex_);
  news_.warnings.push_back(std::move(message));
}

void Recorder::run(const std::stop_token& stop) {
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    wake_.wait_for(lock, stop, kCommitInterval, [this] { return !pending_.answers.empty(); });
    last = stop.stop_requested();
    RecordBatch batch = std::exchange(pending_, {});
    const bool overflowed = std::exchange(overflowed_, false);
    pending_bytes_ = 0;
    lock.unlock();
    if (!batch.pilot_state.empty()) write(batch, overflowed);
    lock.lock();
    move_to_end(batch.answers, news_.answers);
  }
}

void Recorder::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    if (std::exchange(last_failure_, error.what()) != error.what()) {
      warn(fmt::format("the mission goes on, but records are being lost: {}", error.what()));
    }
  }
}

void Recorder::write(RecordBatch& batch, bool overflowed) {
  static constexpr std::array kLosses = {"nothing is given up", "raw frames are being thinned out",
                                         "crops are no longer kept", "records are no longer kept"};
  attempt([&] {
    if (const DiskLevel before = std::exchange(level_, disk_.make_room()); level_ > before) {
      warn(fmt::format("the disk is running out: {}", kLosses.at(static_cast<int>(level_))));
    }
  });
  if (overflowed) warn("the disk is too slow, and records have been lost");
  bool recorded = false;
  if (level_ != DiskLevel::kNoRecords && !overflowed) {
    attempt([&] {
      write_records(batch);
      recorded = true;
    });
  }
  if (recorded) {
    attempt([&] { keep_camera_frames(batch.frames); });
  } else {
    journal_is_broken_ = true;
    for (const SeenFrame& frame : batch.frames) {
      if (frame.arrived.may_be_deleted) attempt([&] { disk_.abandon(frame.arrived.file); });
    }
    attempt([&] { write_state(batch); });
  }
  if (journal_is_broken_ && recorded) wants_checkpoint_ = true;
}

void Recorder::write_records(RecordBatch& batch) {
  Transaction transaction(dataset_);
  write_frames(batch.frames);
  for (const SensorValue& each : batch.readings)
    save_reading(dataset_, each.name, each.time, each.value);
  for (const MissionEvent& event : batch.events) add_event(dataset_, event);
  if (!batch.checkpoint.empty()) {
    journal_is_broken_ ? start_journal(dataset_, {settings_, batch.checkpoint})
                       : extend_journal(dataset_, batch.journal_before);
    save_checkpoint(dataset_, batch.checkpoint, true);
    journal_is_broken_ = false;
    unsaved_checkpoint_.clear();
  }
  if (!journal_is_broken_) extend_journal(dataset_, batch.journal_after);
  if (!unsaved_checkpoint_.empty()) save_checkpoint(dataset_, unsaved_checkpoint_, false);
  save_pilot_state(dataset_, batch.pilot_state);
  transaction.commit();
}

// The little that a restart needs takes the place of its last copy, so it fits a full disk.
void Recorder::write_state(const RecordBatch& batch) {
  if (!batch.checkpoint.empty()) unsaved_checkpoint_ = batch.checkpoint;
  Transaction transaction(dataset_);
  if (!unsaved_checkpoint_.empty()) save_checkpoint(dataset_, unsaved_checkpoint_, false);
  save_pilot_state(dataset_, batch.pilot_state);
  transaction.commit();
  unsaved_checkpoint_.clear();

  Transaction if_it_fits(dataset_);
  for (const MissionEvent& event : batch.events) add_event(dataset_, event);
  if_it_fits.commit();
}

void Recorder::write_frames(std::vector<SeenFrame>& frames) {
  std::ranges::sort(frames, {}, [](const SeenFrame& frame) { return frame.arrived.position; });
  for (const SeenFrame& frame : frames) {
    if (frame.arrived.may_be_deleted && frame.arrived.size_bytes > 0) {
      disk_.keep(frame.arrived.file, frame.arrived.position);
    }
  }
  std::set<std::string> names;
  for (SeenFrame& frame : frames) {
    // A name comes again when the camera's clock or counter goes back. It is another frame.
    FrameRecord& record = frame.analysed.record;
    if (!names.insert(record.name).second || find_frame(dataset_, sample_id_, record.name)) {
      record.name = fmt::format("{}~{}{}", frame.arrived.file.stem().string(), record.position,
                                frame.arrived.file.extension().string());
    }
    if (level_ >= DiskLevel::kNoCrops) drop_crops(frame);
    frames_.add(std::move(frame.analysed));
  }
  frames_.write_pending();
}

void Recorder::keep_camera_frames(const std::vector<SeenFrame>& frames) {
  std::vector<const ArrivedFrame*> written;
  for (const SeenFrame& frame : frames) {
    const ArrivedFrame& raw = frame.arrived;
    if (raw.pixels.empty() || level_ >= DiskLevel::kNoCrops || !disk_.would_keep(raw.position))
      continue;
    StagedOutput file(raw.file, true);
    write_frame_file(file.path(), raw.pixels);
    file.publish();
    written.push_back(&raw);
  }
  if (written.empty()) return;
  Transaction transaction(dataset_);
  for (const ArrivedFrame* raw : written) disk_.keep(raw->file, raw->position);
  transaction.commit();
}

}  // namespace fulmar
