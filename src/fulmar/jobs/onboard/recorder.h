#pragma once

#include <atomic>
#include <thread>

#include "fulmar/jobs/onboard/imager.h"
#include "fulmar/jobs/onboard/options.h"
#include "fulmar/store/mission_log.h"
#include "fulmar/vehicle/telemetry.h"

namespace fulmar {

// What reaches the dataset together or not at all. A frame and its entry in the journal always
// share one, so after a crash the map holds exactly the frames that the dataset does.
struct RecordBatch {
  std::vector<SeenFrame> frames;
  std::vector<SensorValue> readings;
  std::vector<MissionEvent> events;
  std::string journal_before;  // What the checkpoint, if there is one, already includes.
  std::string checkpoint;
  std::string journal_after;
  std::string pilot_state;
  std::vector<imc::TransmissionRequest> answers;  // Held back until the rest is on disk.

  void append(RecordBatch later);
};

// Writes the dataset on a thread of its own, a few times a second. A disk that is full, slow or
// broken costs records, and never holds up or stops the thread that steers.
class Recorder {
 public:
  struct News {
    std::vector<imc::TransmissionRequest> answers;
    std::vector<std::string> warnings;
  };

  // The dataset is the recorder's until it is destroyed, which writes all that was added.
  Recorder(Dataset& dataset, const SampleRecord& sample, const OnboardOptions& options,
           const FrameAnalyser& analyser, const SavedMission& saved);

  void add(RecordBatch batch);
  // True once after a gap in the journal, which can only go on from a checkpoint.
  [[nodiscard]] bool wants_checkpoint() { return wants_checkpoint_.exchange(false); }
  [[nodiscard]] News take_news();

 private:
  void run(const std::stop_token& stop);
  void write(RecordBatch& batch, bool overflowed);
  void write_records(RecordBatch& batch);
  void write_frames(std::vector<SeenFrame>& frames);
  void write_state(const RecordBatch& batch);
  void keep_camera_frames(const std::vector<SeenFrame>& frames);
  void attempt(const std::function<void()>& action);
  void warn(std::string message);

  Dataset& dataset_;
  RowId sample_id_;
  std::string settings_;
  FrameRecorder frames_;
  DiskKeeper disk_;
  DiskLevel level_ = DiskLevel::kEverything;
  bool journal_is_broken_;
  std::atomic<bool> wants_checkpoint_ = false;
  std::string unsaved_checkpoint_;
  std::string last_failure_;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  RecordBatch pending_;
  std::size_t pending_bytes_ = 0;
  bool overflowed_ = false;
  News news_;
  std::jthread thread_;
};

}  // namespace fulmar
