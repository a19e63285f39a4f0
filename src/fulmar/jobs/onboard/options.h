#pragma once

#include "fulmar/jobs/frame_pipeline.h"
#include "fulmar/jobs/onboard/disk_keeper.h"
#include "fulmar/jobs/onboard/genicam.h"
#include "fulmar/jobs/onboard/shore_desk.h"
#include "fulmar/mission/mission_options.h"

namespace fulmar {

struct OnboardOptions {
  Path config;
  bool check = false;
  Path replay;

  Path out;
  Path frames;
  GenicamOptions camera;
  int queue_frames = 4;
  DiskOptions disk;

  std::string host = "127.0.0.1";
  int port = 6006;
  std::optional<int> vehicle_id;
  int own_id = 0x4F00;  // Among the ids for consoles.
  std::string control = "operator";
  double reference_timeout_s = 20;
  bool exit_when_done = false;
  ShoreOptions shore;

  AnalysisOptions analysis;
  MissionOptions mission;

  void declare(Settings& settings);
  // These throw UsageError.
  void require_paths() const;
  void require_calibration() const;
};

// Those of the model or, without one, the single class "all".
[[nodiscard]] std::vector<std::string> mission_classes(const FrameAnalyser& analyser);

// What a replay needs to make the same mission loop, as JSON, and the way back.
[[nodiscard]] std::string to_json(MissionOptions options);
[[nodiscard]] MissionOptions mission_from_json(std::string_view json);

}  // namespace fulmar
