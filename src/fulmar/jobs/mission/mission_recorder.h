#pragma once

#include "fulmar/core/sensor_series.h"
#include "fulmar/jobs/mission/rendered_camera.h"
#include "fulmar/sim/simulated_mission.h"

namespace fulmar {

struct StrategyRun {
  std::string name;
  SimulatedMissionReport report;
};

// Writes a simulated mission as the dataset that a real one would have left: a frame for each
// second with its finds, and the navigation, CTD and measured current as readings.
//
// The sample's `extra` holds the comparison that the report draws:
//   {"seed", "wanted_class", "survey_end", "strategies": [{"name", "target_organisms",
//    "patches_sampled", "track": [[time, latitude, longitude, depth_m, target organisms], ...]}]}
class MissionRecorder {
 public:
  // Without a `camera` the finds have a class and no picture.
  MissionRecorder(Dataset& dataset, RenderedCamera* camera);

  void add(const MissionSecond& second);
  void finish(const SimulatedMissionOptions& options, const std::string& settings_json,
              const std::vector<StrategyRun>& runs);

 private:
  void note(const char* quantity, UnixTime time, double value);
  void flush();

  Dataset& dataset_;
  RenderedCamera* camera_;
  SampleRecord sample_;
  std::optional<FrameRecorder> frame_recorder_;
  StoredModel model_;
  std::int64_t frames_ = 0;
  std::vector<std::pair<FrameRecord, std::vector<double>>> counted_frames_;
  std::map<std::string, SensorSeries> readings_;
};

}  // namespace fulmar
