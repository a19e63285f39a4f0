#include "fulmar/jobs/mission/mission_recorder.h"

#include <nlohmann/json.hpp>

#include "fulmar/store/readings.h"

namespace fulmar {
namespace {

constexpr int kFlushEveryS = 1800;
constexpr int kSensorEveryS = 2;

}  // namespace

MissionRecorder::MissionRecorder(Dataset& dataset, RenderedCamera* camera)
    : dataset_(dataset), camera_(camera), sample_{.name = "mission", .instrument = "simulated"} {
  if (camera != nullptr) {
    sample_.pixel_size_um = camera->analyser().options().pixel_size_um;
    sample_.path_length_mm = camera->analyser().options().path_length_mm;
  }
  save_sample(dataset_, sample_);
  if (camera != nullptr) {
    frame_recorder_.emplace(dataset_, sample_, camera->analyser());
  } else {
    model_ = save_model(dataset_, "simulated", "simulated",
                        {kOceanClassNames.begin(), kOceanClassNames.end()});
  }
}

void MissionRecorder::note(const char* quantity, UnixTime time, double value) {
  SensorSeries& series = readings_[quantity];
  series.name = quantity;
  series.times.push_back(time);
  series.values.push_back(value);
}

void MissionRecorder::add(const MissionSecond& second) {
  const Navigation& navigation = second.navigation;
  const UnixTime time = navigation.time;
  const auto place = [&](FrameRecord& record) {
    record.sample_id = sample_.id;
    record.name = fmt::format("{:06}", frames_);
    record.position = frames_;
    record.where = {time, navigation.depth_m, navigation.position.latitude,
                    navigation.position.longitude};
  };
  if (camera_ != nullptr) {
    place(camera_->latest().record);
    frame_recorder_->add(std::move(camera_->latest()));
  } else {
    const FrameCounts& counts = second.camera.counts;
    place(counted_frames_.emplace_back(FrameRecord{.volume_l = counts.volume_l}, counts.counts)
              .first);
  }
  if (frames_ % kSensorEveryS == 0) {
    const WaterProperties water = second.vehicle.ctd();
    note("latitude", time, navigation.position.latitude);
    note("longitude", time, navigation.position.longitude);
    note("depth_m", time, navigation.depth_m);
    note("temperature_c", time, water.temperature_c);
    note("salinity_psu", time, water.salinity_psu);
    note("chlorophyll_mg_m3", time, water.chlorophyll_mg_m3);
    if (const auto& [dvl_time, ground, through] = second.dvl; ground && through) {
      note("current_east_m_s", time, ground->east_m_s - through->east_m_s);
      note("current_north_m_s", time, ground->north_m_s - through->north_m_s);
    }
  }
  if (++frames_ % kFlushEveryS == 0) flush();
}

void MissionRecorder::flush() {
  if (frame_recorder_) frame_recorder_->flush();
  Transaction transaction(dataset_);
  for (auto& [frame, counts] : counted_frames_) {
    save_frame(dataset_, frame);
    for (int found = 0, index = 0; index < kOceanClasses; ++index) {
      for (int count = 0; count < counts[index]; ++count) {
        ObjectRecord object{.name = fmt::format("{}_{}_{}", sample_.name, frame.name, ++found),
                            .sample_id = sample_.id,
                            .frame_id = frame.id};
        save_object(dataset_, object);
        save_prediction(dataset_, object.id, model_.id, model_.taxon_ids[index], 1.0);
      }
    }
  }
  for (const auto& [name, series] : readings_) save_readings(dataset_, series);
  transaction.commit();
  counted_frames_.clear();
  readings_.clear();
}

void MissionRecorder::finish(const SimulatedMissionOptions& options,
                             const std::string& settings_json,
                             const std::vector<StrategyRun>& runs) {
  flush();
  const SimulatedMissionReport& own = runs.front().report;
  nlohmann::json extra{
      {"seed", options.seed},
      {"wanted_class", kOceanClassNames[own.wanted_class]},
      {"survey_end", own.track.front().time + 3600 * options.mission.survey_hours}};
  for (const auto& [name, report] : runs) {
    nlohmann::json track;
    for (const auto& [time, position, depth_m, organisms] : report.track) {
      track.push_back({time, position.latitude, position.longitude, depth_m, organisms});
    }
    extra["strategies"].push_back({{"name", name},
                                   {"target_organisms", report.target_organisms},
                                   {"patches_sampled", report.patches_sampled},
                                   {"track", track}});
  }
  sample_.extra = extra.dump();
  sample_.time = own.track.front().time;
  sample_.run_id = add_run(dataset_, "simulate mission", settings_json);
  save_sample(dataset_, sample_);
}

}  // namespace fulmar
