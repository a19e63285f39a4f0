// `simulate mission`: the mission loop in the benchmark ocean, scored against the truth.

#include <fmt/ranges.h>

#include "fulmar/jobs/job.h"
#include "fulmar/jobs/mission/mission_recorder.h"
#include "fulmar/store/staged_dataset.h"

namespace fulmar {
namespace {

struct SimulateMissionOptions {
  SimulatedMissionOptions simulation;
  Path out;
  bool overwrite = false;
  bool frames = false;
  Path model;

  void declare(Settings& settings) {
    settings.add("seed", simulation.seed, "Draws the ocean, and picks the wanted class");
    settings.add("out", out,
                 "Record the mission as a dataset, with the lawnmower's result beside it");
    settings.add("overwrite", overwrite, "Replace the dataset if it exists");
    settings.add("frames", frames,
                 "A short mission in which rendered frames are imaged and classified");
    settings.add("model", model, "The classifier for --frames. The bundled one by default");
    settings
        .add("avoidance", simulation.vehicle.avoidance,
             "The share of copepods that escape at 1.5 m/s")
        .range(0, 0.99);
    settings.add("bottom-lock", simulation.vehicle.bottom_lock, "The DVL sees the seabed");
    simulation.mission.declare(settings);
    settings.at("strategy").choices({"adaptive", "greedy", "lawnmower", "oracle"});
  }
};

// Half an hour cannot search 25 km2, so the area is a small square that holds a patch off centre.
// The real classifier's errors are not known to the map.
void shorten(SimulatedMissionOptions& options, Settings& settings) {
  MissionOptions& mission = options.mission;
  if (!settings.at("hours").is_given) mission.limits.hours = 0.6;
  if (!settings.at("survey-hours").is_given) mission.survey_hours = 0.4 * mission.limits.hours;
  if (!settings.at("recall").is_given) mission.map.recall = 1;
  if (!settings.at("confusion").is_given) mission.map.confusion = 0;
  if (!mission.limits.area.empty()) return;
  const BenchmarkOcean ocean(options.seed, mission.limits.hours);
  const int wanted = scored_class(options.mission, ocean);
  const TruePatch patch = std::ranges::min(ocean.patches(), {}, [&](const TruePatch& each) {
    return std::pair(each.class_index != wanted, length(each.centre));
  });
  mission.limits.area = ocean.square(patch.centre + LocalPoint{60, 60}, 400);
}

void report_facts(const SimulatedMissionOptions& options, const StrategyRun& run,
                  JobOutput& output) {
  const SimulatedMissionReport& report = run.report;
  const auto rounded = [](double value) { return std::round(value * 1000) / 1000; };
  output.fact("strategy", run.name);
  output.fact("seed", options.seed);
  output.fact("label", kOceanClassNames[report.wanted_class]);
  output.fact("target_organisms", report.target_organisms);
  output.fact("patches_sampled", report.patches_sampled);
  output.fact("distance_m", std::round(report.distance_m));
  output.fact("duration_s", report.seconds);
  output.fact("map_rmse_log", rounded(report.map.overall.rmse_log));
  output.fact("constant_rmse_log", rounded(report.map.overall.constant_rmse_log));
  output.fact("interval_coverage", rounded(report.map.overall.coverage));
  output.fact("near_track_rmse_log", rounded(report.map.near_track.rmse_log));
  output.fact("near_track_constant_rmse_log", rounded(report.map.near_track.constant_rmse_log));
  output.fact("near_track_coverage", rounded(report.map.near_track.coverage));
  output.fact("hotspot_error_m", std::round(report.map.hotspot_error_m.value_or(NAN)));
  output.fact("limit_violations", report.limit_violations());
}

void run(SimulateMissionOptions& options, JobContext& context) {
  SimulatedMissionOptions& simulation = options.simulation;
  if (!options.model.empty() && !options.frames) throw UsageError("--model goes with --frames");
  std::optional<StagedDataset> staged;
  if (!options.out.empty()) staged.emplace(options.out, options.overwrite);
  std::optional<RenderedCamera> camera;
  SimulatedMissionHooks hooks;
  if (options.frames) {
    shorten(simulation, context.settings);
    camera.emplace(options.model, simulation.seed,
                   simulation.vehicle.frames_per_s * simulation.vehicle.frame_volume_l);
    hooks.camera = std::bind_front(&RenderedCamera::take, &*camera);
  }
  if (simulation.mission.limits.area.empty()) {  // For the record, where `plan` will find it.
    simulation.mission.limits.area = BenchmarkOcean(simulation.seed).area();
  }
  std::optional<MissionRecorder> recorder;
  if (staged) {
    recorder.emplace(staged->dataset(), camera ? &*camera : nullptr);
    hooks.each_second = std::bind_front(&MissionRecorder::add, &*recorder);
  }
  std::vector<StrategyRun> runs{
      {simulation.mission.strategy, simulate_mission(simulation, context.progress, hooks)}};
  if (recorder) {
    if (simulation.mission.strategy != "lawnmower") {
      SimulatedMissionOptions baseline = simulation;
      baseline.mission.strategy = "lawnmower";
      runs.push_back({"lawnmower", simulate_mission(baseline, context.progress)});
    }
    recorder->finish(simulation, context.settings.to_json(), runs);
    recorder.reset();
    staged->publish();
  }
  if (const auto& violations = runs.front().report.violations; !violations.empty()) {
    context.progress.warn(fmt::format("limits were broken: {}", violations));
  }
  report_facts(simulation, runs.front(), context.output);
}

const JobRegistration<SimulateMissionOptions> registration(
    "simulate mission", "Fly a whole mission in the benchmark ocean, and score it", run);

}  // namespace
}  // namespace fulmar
