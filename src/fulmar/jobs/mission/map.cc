// `map`: where each class is now or will be, as ranked hotspots and as a grid.

#include <tbb/parallel_for_each.h>

#include <sstream>

#include "fulmar/jobs/job.h"
#include "fulmar/jobs/mission/map_grid.h"
#include "fulmar/jobs/mission/result_files.h"
#include "fulmar/mapping/hotspots.h"

namespace fulmar {
namespace {

constexpr double kUsualThreshold = 3;  // Times the class's typical concentration.

struct MapJobOptions {
  RecordedSurveyOptions survey;
  std::string at;
  std::vector<Path> out;
  bool overwrite = false;
  std::optional<double> threshold_per_l;
  int hotspots = 20;
  MapGridOptions grid;
  MapOptions map{.max_cells = 100000};

  void declare(Settings& settings) {
    survey.declare(settings);
    settings.add("label", survey.labels,
                 "A class to map, or all for their sum. By default each one");
    settings.add("at", at, "A time, or hours after the survey such as +2h. By default its end");
    settings.add("out", out,
                 "The map as .nc; the hotspots as .csv, .geojson or .gpx. May be repeated");
    settings.add("overwrite", overwrite, "Replace files that exist");
    settings
        .add("threshold", threshold_per_l, "For the probability. By default 3 times the typical")
        .unit("1/L")
        .range(1e-9, 1e12);
    settings.add("hotspots", hotspots, "The most to list for a class").range(1, 1000);
    grid.declare(settings);
    map.declare(settings);
  }
};

double rounded(double value) { return std::stod(fmt::format("{:.4g}", value)); }

void add_rows(PlaceTable& table, const std::vector<Hotspot>& hotspots, const Observer& observer,
              double threshold_per_l, UnixTime time) {
  for (int rank = 0; const Hotspot& spot : hotspots) {
    const auto [latitude, longitude] = observer.frame().to_geo(spot.position);
    const double spread = std::exp(1.6449 * spot.peak_log_sd);
    std::vector<Cell> row{++rank, observer.map().channels()[spot.channel], format_time(time),
                          latitude, longitude};
    for (const double value :
         {spot.depth_m, spot.radius_m, spot.thickness_m, spot.position_sd_m, spot.depth_sd_m,
          spot.expected_per_l(), spot.peak_per_l, spot.peak_per_l / spread,
          spot.peak_per_l * spread,
          chance_above({std::log(spot.peak_per_l), squared(spot.peak_log_sd)}, threshold_per_l)}) {
      row.emplace_back(rounded(value));
    }
    row.emplace_back(format_time(std::round(spot.last_seen)));
    table.rows.push_back(std::move(row));
  }
}

std::string describe_classes(const DriftingMap& map, const std::vector<MappedClass>& classes) {
  std::ostringstream stream;
  JsonRowWriter writer(stream);
  writer.columns({"label", "typical_per_l", "threshold_per_l", "log_sd", "horizontal_scale_m",
                  "vertical_scale_m"});
  for (const auto [channel, threshold_per_l] : classes) {
    const Kernel& kernel = map.kernel(channel);
    writer.row({map.channels()[channel], rounded(std::exp(kernel.mean)), rounded(threshold_per_l),
                rounded(kernel.sd), rounded(kernel.horizontal_m), rounded(kernel.vertical_m)});
  }
  writer.finish();
  return stream.str();
}

void run(MapJobOptions& options, JobContext& context) {
  ResultFiles files(options.out, options.overwrite, true);
  const Dataset dataset(options.survey.dataset);
  adopt_mission_settings(dataset, {"recall", "confusion", "migration"}, context.settings);
  const RecordedSurvey survey = read_recorded_survey(options.survey, context.progress);
  const UnixTime time = time_asked_for(options.at, survey);
  Observer observer(survey.frame, survey.classes, options.map, survey.deepest_m);
  SurveyReplay(survey, observer).advance_to(std::min(time, survey.end()));
  DriftingMap& map = observer.map();
  if (map.dropped_cells() > 0) {
    context.progress.warn(
        fmt::format("the oldest {} cells are left out: raise --max-cells", map.dropped_cells()));
  }
  tbb::parallel_for_each(survey.wanted, [&](int channel) { map.fit_fully(channel); });

  PlaceTable table{{"rank", "label", "time", "latitude", "longitude", "depth_m", "radius_m",
                    "thickness_m", "position_sd_m", "depth_sd_m", "expected_per_l", "peak_per_l",
                    "peak_per_l_low", "peak_per_l_high", "probability", "last_seen"}};
  std::vector<MappedClass> classes;
  for (const int channel : survey.wanted) {
    classes.push_back({channel, options.threshold_per_l.value_or(
                                    kUsualThreshold * std::exp(map.kernel(channel).mean))});
    const std::vector<Hotspot> hotspots = find_hotspots(map, channel, options.hotspots);
    if (hotspots.empty()) {
      context.progress.note(fmt::format("no hotspot of {} stands out", survey.classes[channel]));
    }
    add_rows(table, forecast(hotspots, map, observer.currents(), time), observer,
             classes.back().threshold_per_l, time);
  }
  if (!files.netcdf_files.empty()) {
    map.drift_to(time, observer.currents());
    const std::vector<DriftingMap> sensors = map_sensors(dataset, survey, options.map, time);
    for (const Path& file : files.netcdf_files) {
      write_map_grid(file, survey.frame, map, classes, sensors, options.grid, context.progress);
    }
  }
  files.publish(table);
  table.write_to(context.output);
  context.output.fact("survey_end", format_time(survey.end()));
  context.output.fact("cells", map.cells().size());
  context.output.fact("volume_l", rounded(observer.volume_l()));
  context.output.fact("current_known", observer.currents().known());
  context.output.detail("classes", describe_classes(map, classes));
}

const JobRegistration<MapJobOptions> registration(
    "map", "Where each class is, now or later: ranked hotspots and a probability map", run);

}  // namespace
}  // namespace fulmar
