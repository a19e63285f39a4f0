// `plan`: the route that the mission loop would take next.

#include <fmt/ranges.h>

#include <opencv2/imgproc.hpp>

#include "fulmar/jobs/job.h"
#include "fulmar/jobs/mission/recorded_survey.h"
#include "fulmar/jobs/mission/result_files.h"
#include "fulmar/sim/rehearsal.h"

namespace fulmar {
namespace {

struct PlanOptions {
  RecordedSurveyOptions survey;
  std::string at;
  std::vector<double> start;
  Path zones;
  std::vector<Path> out;
  bool overwrite = false;
  MissionOptions mission{.survey_hours = 0, .limits = {.hours = 2}, .map = {.max_cells = 20000}};

  void declare(Settings& settings) {
    survey.declare(settings);
    settings.add("at", at, "When to start: a time, or such as +2h. By default the survey's end");
    settings.add("start", start,
                 "Where to start, at the surface: LAT,LON. By default the last frame");
    settings.add("zones", zones,
                 "GeoJSON: the first polygon is the area, the rest are kept out of");
    settings.add("out", out, "The route as .geojson, .gpx or .csv. May be repeated");
    settings.add("overwrite", overwrite, "Replace files that exist");
    mission.declare(settings);
  }
};

std::vector<double> to_numbers(const std::vector<GeoPoint>& corners) {
  std::vector<double> numbers;
  for (const auto [latitude, longitude] : corners)
    numbers.insert(numbers.end(), {latitude, longitude});
  return numbers;
}

void read_zones(const Path& file, Limits& limits) {
  const std::string text = read_file(file);
  try {
    const Zones zones = parse_zones(text);
    limits.area = to_numbers(zones.area);
    for (const auto& zone : zones.keep_out) {
      limits.keep_out.push_back(fmt::format("{}", fmt::join(to_numbers(zone), ",")));
    }
    static_cast<void>(area_of(limits, frame_of(limits)));
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
}

// The convex hull of the track, a few metres wider so that the track itself lies inside.
std::vector<double> area_surveyed(const RecordedSurvey& survey) {
  std::vector<cv::Point2f> points;
  points.reserve(survey.frames.size());
  for (const RecordedSurvey::Frame& frame : survey.frames) {
    const auto [east_m, north_m] = survey.frame.to_local(frame.position);
    points.emplace_back(east_m, north_m);
  }
  std::vector<cv::Point2f> hull;
  cv::convexHull(points, hull);
  cv::approxPolyDP(hull, points, 3, true);
  for (const cv::Point2f corner : std::exchange(points, {})) {
    for (const cv::Point2f step : {cv::Point2f(8, 0), {0, 8}, {-8, 0}, {0, -8}}) {
      points.push_back(corner + step);
    }
  }
  cv::convexHull(points, hull);
  std::vector<GeoPoint> corners;
  corners.reserve(hull.size());
  for (const cv::Point2f corner : hull)
    corners.push_back(survey.frame.to_geo({corner.x, corner.y}));
  return to_numbers(corners);
}

// What is not given is as in the recorded mission, or else stays within what the survey covered.
void complete_limits(PlanOptions& options, const RecordedSurvey& survey, JobContext& context) {
  Limits& limits = options.mission.limits;
  if (!options.zones.empty() && !limits.area.empty()) throw UsageError("give --zones or --area");
  const std::vector<std::string> added = std::exchange(limits.keep_out, {});
  context.settings.at("keep-out").is_given = false;
  adopt_mission_settings(
      Dataset(options.survey.dataset),
      {"area", "keep_out", "home", "min_depth", "max_depth", "max_pitch", "turn_radius", "speed",
       "max_dive", "surface_seconds", "endurance", "reserve", "recall", "confusion", "migration"},
      context.settings);
  limits.keep_out.insert(limits.keep_out.end(), added.begin(), added.end());
  if (!options.zones.empty()) read_zones(options.zones, limits);
  if (limits.area.empty()) {
    limits.area = area_surveyed(survey);
    context.progress.warn(
        "the area is the outline of the survey, and no land or shoal within it is known. Give "
        "--area and --keep-out, or --zones");
  }
  if (!context.settings.at("max-depth").is_given) limits.max_depth_m = survey.deepest_m;
}

Navigation start_of(const PlanOptions& options, const RecordedSurvey& survey) {
  const UnixTime time = std::ceil(time_asked_for(options.at, survey));
  if (!options.start.empty()) {
    if (options.start.size() != 2 || std::abs(options.start[0]) > 90) {
      throw UsageError("--start must be one latitude and one longitude, such as 63.44,10.35");
    }
    return {time, {options.start[0], options.start[1]}};
  }
  const auto last =
      std::ranges::upper_bound(survey.frames, time, {}, &RecordedSurvey::Frame::time) - 1;
  const bool under_way =
      time - last->time < 60 && last->depth_m < options.mission.limits.max_depth_m;
  return {time, last->position, under_way ? std::max(0.0, last->depth_m) : 0};
}

void run(PlanOptions& options, JobContext& context) {
  ResultFiles files(options.out, options.overwrite, false);
  options.survey.labels = options.mission.labels;
  const RecordedSurvey survey = read_recorded_survey(options.survey, context.progress);
  complete_limits(options, survey, context);
  options.mission.classes = survey.classes;
  const Navigation start = start_of(options, survey);
  const Rehearsal rehearsal =
      rehearse(options.mission, start, context.progress, [&](Observer& observer) {
        SurveyReplay(survey, observer).advance_to(std::min(start.time, survey.end()));
      });

  PlaceTable table{
      .columns = {"waypoint", "phase", "time", "latitude", "longitude", "depth_m", "speed_m_s"},
      .is_route = true};
  for (const Waypoint& point : rehearsal.route) {
    table.rows.push_back({table.rows.size() + 1, name_of(point.phase), format_time(point.time),
                          point.position.latitude, point.position.longitude,
                          std::round(point.depth_m * 100) / 100, point.speed_m_s});
  }
  files.publish(table);
  table.write_to(context.output);
  context.output.fact("distance_m", std::round(rehearsal.distance_m));
  context.output.fact("duration_s", rehearsal.route.back().time - start.time);
  context.output.fact("expected_organisms", std::round(rehearsal.expected_organisms));
}

const JobRegistration<PlanOptions> registration(
    "plan", "The next route: to the hotspots, on through unsearched water, and home", run);

}  // namespace
}  // namespace fulmar
