// `fulmar process`: frames or video to a dataset.

#include <chrono>

#include "fulmar/formats/frames/tiff_scale.h"
#include "fulmar/formats/sensor_log.h"
#include "fulmar/jobs/process/process_options.h"
#include "fulmar/jobs/process/run_frames.h"
#include "fulmar/jobs/process/shard_frames.h"
#include "fulmar/jobs/process/stored_slides.h"
#include "fulmar/store/readings.h"

namespace fulmar {
namespace {

constexpr std::int64_t kMostWarnings = 20;

struct NavigationLog {
  Path file;
  std::vector<SensorSeries> series;
};

void check_overlap(const NavigationLog& log, const FrameList& list, Progress& progress) {
  UnixTime first = INFINITY;
  UnixTime last = -INFINITY;
  for (const ListedFrame& frame : list.frames()) {
    first = std::min(first, frame.time.value_or(first));
    last = std::max(last, frame.time.value_or(last));
  }
  if (first > last) {
    throw FileError(log.file,
                    "cannot be matched to frames whose names hold no time; give them one "
                    "with --fps and --start-time");
  }
  const auto overlaps = [&](const SensorSeries& series) {
    return !series.times.empty() && series.times.front() <= last && series.times.back() >= first;
  };
  if (log.series.empty() || std::ranges::any_of(log.series, overlaps)) return;
  const auto& times = log.series.front().times;
  progress.warn(fmt::format(
      "{}: runs from {} to {} and does not overlap the frames, from {} to {}. If the camera's "
      "clock is off, run this again with --time-offset (about {:.0f} s would align the starts)",
      log.file.string(), format_time(times.front()), format_time(times.back()), format_time(first),
      format_time(last), times.front() - first));
}

// Frames that are analysed now get their place as they are stored.
void locate_stored_frames(Dataset& dataset, RowId sample_id, const GapLimits& gaps) {
  Transaction transaction(dataset);
  locate_by_readings(dataset, sample_id, gaps);
  transaction.commit();
}

void warn_of_missing_depths(const Dataset& dataset, RowId sample_id, const ProcessOptions& options,
                            Progress& progress) {
  if (options.nav.empty()) return;
  Query query(dataset, "SELECT count(*), count(*) - count(depth_m) FROM frames WHERE sample_id = ?",
              sample_id);
  std::int64_t frames = 0, missing = 0;
  if (query.next()) query.read(frames, missing);
  if (missing == 0) return;
  progress.warn(fmt::format(
      "{}: gives no depth for {} of {} frames, which lie outside it or in a gap of over {} s "
      "(--nav-gap). They are kept, without a depth",
      options.nav.front().string(), missing, frames, options.gaps.depth_s));
}

// Of one sample, or of several slides at once, since a slide may be one image. Returns how many
// frames it analysed.
std::int64_t process_samples(Dataset& dataset, std::span<const SampleRecord> samples,
                             std::span<FrameSource> sources, std::span<const Take> wanted,
                             const FrameAnalyser& analyser, const ProcessOptions& options,
                             Progress& progress) {
  const std::string recipe = analyser.recipe();
  std::vector<PlannedFrames> planned;
  std::deque<FrameRecorder> recorders;
  std::int64_t total = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    FrameList& list = sources[index].list;
    planned.push_back({list, FramePlan(dataset, samples[index], list, wanted[index], recipe)});
    set_given_volumes(dataset, sources[index], samples[index]);
    locate_stored_frames(dataset, samples[index].id, options.gaps);
    recorders.emplace_back(dataset, samples[index], analyser);
    total += planned.back().plan.needed_count();
  }
  std::size_t finished = 0;
  const auto finish_before = [&](std::size_t end) {
    for (; finished < end; ++finished) {
      recorders[finished].flush();
      set_given_volumes(dataset, sources[finished], samples[finished]);
    }
  };
  std::int64_t done = 0;
  std::int64_t left_out = 0;
  run_frames(
      planned, analyser, options.threads, progress, [&](std::size_t index, AnalysedFrame frame) {
        finish_before(index);
        const SampleRecord& sample = samples[index];
        FrameRecorder& recorder = recorders[index];
        FrameRecord& record = frame.record;
        if (record.where.time)
          record.where = whereabouts_at(dataset, *record.where.time, options.gaps);
        // The analyser knows only this run's flags; the sample also keeps those of earlier runs.
        record.volume_l =
            frame_volume_l(record.usable_px, sample.pixel_size_um, sample.path_length_mm);
        if (record.status == kStatusOk && !record.reason.empty()) {
          progress.note(fmt::format("{}: {}", record.name, record.reason));
        }
        if (record.status != kStatusOk && ++left_out <= kMostWarnings) {
          progress.warn(record.status == "damaged"
                            ? record.reason
                            : fmt::format("{}: {}: {}", record.name, record.status, record.reason));
        }
        recorder.add(std::move(frame));
        recorder.flush_when_due();
        progress.update("frames", ++done, total);
      });
  finish_before(samples.size());
  if (progress.cancelled()) throw Error("stopped after {} frames; the same command resumes", done);
  for (const SampleRecord& sample : samples) {
    warn_of_missing_depths(dataset, sample.id, options, progress);
  }
  return done;
}

struct Totals {
  std::int64_t frames = 0;
  std::int64_t ok = 0;
  std::int64_t damaged = 0;
  std::int64_t objects = 0;
};

void summarise(const Dataset& dataset, const SampleRecord& sample, Totals& totals,
               Progress& progress) {
  for (Query query(dataset, "SELECT status, count(*) FROM frames WHERE sample_id = ? GROUP BY 1",
                   sample.id);
       query.next();) {
    const auto status = query.get<std::string>();
    const auto count = query.get<std::int64_t>();
    totals.frames += count;
    totals.ok += status == kStatusOk ? count : 0;
    totals.damaged += status == "damaged" ? count : 0;
    if (status == kStatusOk) continue;
    progress.note(fmt::format("{}: {} frames left out as {}; `fulmar table {} frames` lists them",
                              sample.name, count, status, dataset.file().string()));
  }
  totals.objects += *dataset.value<std::int64_t>(
      "SELECT count(*) FROM frames f JOIN objects o ON o.frame_id = f.id "
      "WHERE f.sample_id = ? AND f.status = 'ok' AND NOT o.retired",
      sample.id);
  if (const auto dirt = dataset.value<std::int64_t>(
          "SELECT count(*) FROM objects WHERE sample_id = ? AND retired = 2", sample.id);
      dirt > 0) {
    progress.note(
        fmt::format("{}: {} sightings of things that never moved are left out as dirt "
                    "(--dirt-frames)",
                    sample.name, *dirt));
  }
  if (sample.instrument != kCameraInstrument) return;
  if (!sample.pixel_size_um) {
    progress.note(
        "with no --pixel-size and --path-length, sizes stay in pixels and there are no "
        "concentrations; run this again with them to add both");
  } else if (!sample.path_length_mm) {
    progress.note("with no --path-length there are no concentrations; run this again with it");
  }
}

// A run has one calibration, so the files' own is taken only if the first and the last agree.
std::optional<double> pixel_size_of(const FrameList& list, std::optional<double> given_um,
                                    Progress& progress) {
  const Path first = list.path(0);
  const Path last = list.path(std::ssize(list.frames()) - 1);
  if (read_tiff_scale(first).pixel_size_um != read_tiff_scale(last).pixel_size_um) return given_um;
  StatedScales scales;
  const std::optional<double> pixel_size_um = scales.settle(first, given_um);
  scales.report(progress);
  return pixel_size_um;
}

void process(ProcessOptions& options, JobContext& context) {
  const auto started = std::chrono::steady_clock::now();
  Progress& progress = context.progress;
  // Everything that can be wrong is checked before the dataset is touched.
  std::vector<FrameSource> sources = prepare_process(options, context);
  const Shard shard = options.shard.parse();
  const bool is_still = options.analysis.is_still();
  std::vector<NavigationLog> logs;
  for (const Path& file : options.nav) {
    logs.push_back({file, read_sensor_log(file, DateOrder::kUnknown, &progress)});
    for (const FrameSource& source : sources) check_overlap(logs.back(), source.list, progress);
  }
  const FrameAnalyser analyser(options.analysis);

  Dataset dataset(options.out, Dataset::Access::kCreate);
  Transaction transaction(dataset);
  const RowId run_id = add_run(dataset, "process", context.settings.to_json());
  for (const NavigationLog& log : std::exchange(logs, {})) {
    for (const SensorSeries& series : log.series) save_readings(dataset, series);
  }
  std::vector<SampleRecord> samples;
  for (const FrameSource& source : sources) {
    refuse_other_preset(dataset, source, options.analysis);
    SampleRecord& sample = samples.emplace_back(
        sample_for(dataset, source, is_still ? options.analysis.still.preset : kCameraInstrument));
    if (options.analysis.pixel_size_um) sample.pixel_size_um = options.analysis.pixel_size_um;
    if (options.analysis.path_length_mm) sample.path_length_mm = options.analysis.path_length_mm;
    if (!is_still)
      sample.pixel_size_um = pixel_size_of(source.list, sample.pixel_size_um, progress);
    if (!is_still) sample.surface_depth_m = options.analysis.surface_depth_m;
    sample.run_id = run_id;
    is_still ? save_slide(dataset, source, sample) : save_sample(dataset, sample);
  }
  FrameShard own_frames(shard, sources, samples, context.settings);
  own_frames.begin(dataset);
  transaction.commit();

  Totals totals;
  std::int64_t analysed = 0;
  for (std::size_t first = 0; first < sources.size();) {
    std::vector<Take> wanted;
    for (std::size_t index = first; index < sources.size() && (is_still || index == first);
         ++index) {
      const Take take = own_frames.of_source(index);
      if (take.begin == take.end) break;
      wanted.push_back(take);
    }
    const auto some = std::span(samples).subspan(first, wanted.size());
    analysed += process_samples(dataset, some, std::span(sources).subspan(first), wanted, analyser,
                                options, progress);
    for (const SampleRecord& sample : some) summarise(dataset, sample, totals, progress);
    first += std::max<std::size_t>(wanted.size(), 1);
  }
  own_frames.finish(dataset);
  if (totals.frames > 0 && totals.damaged == totals.frames) {
    throw FileError(options.inputs.front(), "none of its frames can be read");
  }
  if (!is_still && std::ranges::all_of(sources, looks_like_stills)) {
    progress.note(
        "These were taken for one camera's frames. If each image stands alone, use --preset "
        "micrograph or --preset colonies");
  }
  if (is_still) {
    progress.note(
        fmt::format("`fulmar table {0} counts` gives the results, and `fulmar outlines {0} --out "
                    "DIR` shows them",
                    options.out.string()));
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - started;
  context.output.fact("dataset", options.out.string());
  context.output.fact("frames", totals.frames);
  context.output.fact("frames_analysed", analysed);
  context.output.fact("frames_left_out", totals.frames - totals.ok);
  context.output.fact("objects", totals.objects);
  context.output.fact("elapsed_s", std::round(1000 * elapsed.count()) / 1000);
}

const JobRegistration<ProcessOptions> registration{
    "process", "Find, measure and classify the objects in frames, video or still images", process};

}  // namespace
}  // namespace fulmar
