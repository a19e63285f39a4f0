// `currents`: the current by depth layer, from the log of a DVL.

#include <algorithm>
#include <cmath>

#include "fulmar/core/parse_time.h"
#include "fulmar/formats/dvl_log.h"
#include "fulmar/jobs/job.h"
#include "fulmar/ocean/current_history.h"

namespace fulmar {
namespace {

struct CurrentsOptions {
  Path log;
  double layer_m = 2;
  std::string at;
  std::optional<double> every_minutes;
  std::optional<double> latitude;
  std::optional<double> longitude;
  DvlLogOptions reading;

  void declare(Settings& settings) {
    settings.add("log", log, "A PD0 file or an LSF log").positional();
    settings.add("layer", layer_m, "Thickness of a layer").unit("m").range(0.1, 11000);
    settings.add("at", at, "Estimate the current at this time, within the log or outside it");
    settings.add("every", every_minutes, "Estimate it at these intervals through the log")
        .unit("min")
        .range(1, 1e6);
    settings.add("latitude", latitude, "Estimate it at this place").range(-90, 90);
    settings.add("longitude", longitude, "Estimate it at this place").range(-180, 360);
    reading.declare(settings);
  }
};

// Kept to the times at which there are readings, as a clock may jump by years.
std::vector<UnixTime> times_through(const DvlLog& log, double step_s) {
  std::vector<UnixTime> times;
  for (const DvlReading& reading : log.readings) {
    const UnixTime time = std::round(reading.time / step_s) * step_s;
    if (times.empty() || time > times.back()) times.push_back(time);
  }
  return times;
}

std::optional<LocalPoint> wanted_position(const CurrentsOptions& options, const DvlLog& log) {
  if (!options.latitude) return std::nullopt;
  if (!log.origin) throw FileError(options.log, "it has no positions; give them with --nav");
  return LocalFrame(*log.origin).to_local({*options.latitude, *options.longitude});
}

void write_layers(const std::vector<CurrentLayer>& layers, std::optional<UnixTime> time,
                  JobOutput& output) {
  const auto rounded = [](double m_s) { return std::round(m_s * 1e4) / 1e4 + 0.0; };
  for (const auto& [depth_m, current, scatter_m_s, samples] : layers) {
    output.row({depth_m, rounded(current.velocity.east_m_s), rounded(current.velocity.north_m_s),
                rounded(current.sd_m_s), samples,
                time ? Cell(format_time(*time)) : Cell(rounded(scatter_m_s.value_or(NAN)))});
  }
}

void run(CurrentsOptions& options, JobContext& context) {
  if (options.latitude.has_value() != options.longitude.has_value()) {
    throw UsageError("--latitude and --longitude go together");
  }
  if (!options.at.empty() && options.every_minutes) throw UsageError("give --at or --every");
  std::vector<UnixTime> times;
  if (!options.at.empty()) times.push_back(parse_time(options.at));

  auto [history, counts] = read_dvl_log(options.log, options.reading, context.progress);
  const DvlLog& log = history.log();
  const auto position = wanted_position(options, log);
  if (options.every_minutes) times = times_through(log, *options.every_minutes * 60);
  for (const UnixTime time : times) {
    if (time < log.readings.front().time - kLongestForecastS ||
        time > log.readings.back().time + kLongestForecastS) {
      throw FileError(options.log, "the current at {} is unknown: the log runs from {} to {}",
                      format_time(time), format_time(log.readings.front().time),
                      format_time(log.readings.back().time));
    }
  }

  JobOutput& output = context.output;
  output.columns({"depth_m", "east_m_s", "north_m_s", "sd_m_s", "samples",
                  times.empty() ? "scatter_m_s" : "time"});
  for (const UnixTime time : times) {
    context.progress.throw_if_cancelled();
    write_layers(estimated_layers(history, std::span(&time, 1), position, options.layer_m), time,
                 output);
  }
  if (times.empty()) {
    write_layers(
        history.has_bottom_lock() && !position
            ? measured_layers(log.readings, options.layer_m)
            : estimated_layers(history, times_through(log, 600), position, options.layer_m),
        std::nullopt, output);
  }

  output.fact("method", history.has_bottom_lock() ? "bottom track" : "surface fixes");
  output.fact("start", format_time(log.readings.front().time));
  output.fact("end", format_time(log.readings.back().time));
  output.fact("fixes", log.fixes.size());
  for (const auto& [name, count] : counts) output.fact(name, count);
}

const JobRegistration<CurrentsOptions> registration(
    "currents", "The current by depth layer, from a PD0 or LSF log", run);

}  // namespace
}  // namespace fulmar
