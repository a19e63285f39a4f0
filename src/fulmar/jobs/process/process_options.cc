#include "fulmar/jobs/process/process_options.h"

#include "fulmar/core/parse_time.h"
#include "fulmar/formats/frames/peer_config.h"
#include "fulmar/jobs/threads.h"

namespace fulmar {
namespace {

// Flags win over the file.
void read_config(const Path& file, JobContext& context) {
  const auto peer = read_peer_config(file);
  if (!peer) {
    context.settings.read_toml(file);
    return;
  }
  std::string taken;
  for (const auto& [name, value] : peer->settings) {
    Setting& setting = context.settings.at(name);
    if (setting.is_given) continue;
    try {
      setting.assign(fmt::format("{:.15g}", value));
    } catch (const UsageError& error) {
      throw FileError(file, "{}", error.what());
    }
    taken += fmt::format(" --{} {:.6g}", name, value);
  }
  context.progress.note(fmt::format("{}: {} settings taken:{}", file.string(), peer->program,
                                    taken.empty() ? " none" : taken));
  for (const auto& [name, note] : peer->notes) {
    if (context.settings.at(name).is_given) continue;
    context.progress.note(fmt::format("{}: {}", file.string(), note));
  }
  for (const std::string& warning : peer->warnings) {
    context.progress.warn(fmt::format("{}: {}", file.string(), warning));
  }
}

}  // namespace

void ProcessOptions::declare(Settings& settings) {
  settings.add("input", inputs, "Folders of frames or still images, such files, or videos")
      .positional();
  settings.add("out", out, "The dataset to make, resume or add to").required();
  settings.add("config", config,
               "Settings: a PySilCam INI, a PyOPIA TOML or a TOML of these flags");
  analysis.declare(settings);
  settings.add("nav", nav, "A navigation or sensor log; may be repeated");
  settings.add("nav-gap", gaps.depth_s, "Depth is not interpolated over a longer gap in the log")
      .unit("s")
      .range(0, 1e6);
  settings.add("time-offset", clock.offset_s, "Added to the camera's clock")
      .unit("s")
      .range(-4e9, 4e9);
  settings.add("fps", clock.frames_per_s, "The frame rate, for names that hold no time")
      .unit("1/s")
      .range(1e-6, 1e6);
  settings.add("start-time", start_time, "The time of the first such frame").unit("ISO 8601");
  shard.declare(settings);
  declare_threads(settings, threads);
  analysis.still.declare(settings);
  slides.declare(settings);
}

std::vector<FrameSource> prepare_process(ProcessOptions& options, JobContext& context) {
  Progress& progress = context.progress;
  if (!options.config.empty()) read_config(options.config, context);
  if (const Path beside = options.inputs.front() / "metadata.json";
      options.inputs.size() == 1 && std::filesystem::exists(beside) &&
      read_file(beside).find("\"process_pixel\"") != std::string::npos) {
    read_config(beside, context);
  }
  if (!options.start_time.empty()) options.clock.start = parse_time(options.start_time);
  std::ignore = options.analysis.region_rect();
  std::vector<FrameSource> sources = open_sources(options.inputs, options.clock, progress);
  apply_preset(options.analysis, options.slides, context.settings);
  if (!options.analysis.is_still()) return sources;
  return sort_into_slides(sources, options.slides, options.analysis, options.clock, progress);
}

}  // namespace fulmar
