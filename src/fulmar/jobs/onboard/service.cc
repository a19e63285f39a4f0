// The service's three threads: this one steers, FrameDesk's images, and Recorder's writes.

#include "fulmar/jobs/onboard/service.h"

#include <cmath>

#include "fulmar/core/file_lock.h"
#include "fulmar/jobs/onboard/frame_desk.h"
#include "fulmar/jobs/onboard/imc_link.h"
#include "fulmar/jobs/onboard/systemd.h"
#include "fulmar/store/staged_dataset.h"

namespace fulmar {
namespace {

constexpr double kTurnS = 0.01;
constexpr double kReconnectS = 1;
constexpr double kSilenceS = 15;
constexpr double kWaitForClockS = 3;
constexpr int kWarmUpFrames = 12;  // They wait for the clock and for a background.
constexpr std::string_view kInstrument = "onboard";

// The autopilot's connection, made again whenever it is lost.
class AutopilotLink {
 public:
  AutopilotLink(const OnboardOptions& options, OnboardPilot& pilot, Logbook& logbook)
      : options_(options), pilot_(pilot), logbook_(logbook) {}

  void receive() {
    if (!link_) std::this_thread::sleep_for(std::chrono::duration<double>(kTurnS));
    guarded([this] {
      if (!link_ && uptime_s() > next_attempt_s_) connect();
      if (!link_) return;
      for (const imc::Packet& packet : link_->receive(kTurnS)) {
        pilot_.receive(packet, heard_at_s_ = uptime_s());
      }
      if (uptime_s() - heard_at_s_ > kSilenceS)
        throw Error("it has been silent for {} s", kSilenceS);
    });
  }

  void send() {
    const std::string bytes = pilot_.take_outbox();
    if (link_) guarded([&] { link_->send(bytes); });
  }

 private:
  void connect() {
    link_.emplace(options_.host, options_.port, kReconnectS);
    pilot_.open_link(heard_at_s_ = uptime_s());
    logbook_.note("link", fmt::format("connected to {}:{}", options_.host, options_.port));
  }

  void guarded(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      const std::string message = fmt::format("the autopilot: {}", error.what());
      link_ ? logbook_.warn("link", message) : logbook_.warn_rarely("link", message);
      link_.reset();
      pilot_.close_link();
      next_attempt_s_ = uptime_s() + kReconnectS;
    }
  }

  const OnboardOptions& options_;
  OnboardPilot& pilot_;
  Logbook& logbook_;
  std::optional<ImcLink> link_;
  double next_attempt_s_ = 0;
  double heard_at_s_ = 0;
};

// Staged, so that a crash now leaves either a whole dataset or none.
void create_dataset(const OnboardOptions& options) {
  constexpr int kPageBytes = 4096;  // Small, as each of the many commits rewrites whole pages.
  StagedDataset staged(options.out, false, kPageBytes);
  SampleRecord sample{.name = options.out.stem(),
                      .instrument = std::string(kInstrument),
                      .source = std::filesystem::absolute(options.frames),
                      .pixel_size_um = options.analysis.pixel_size_um,
                      .path_length_mm = options.analysis.path_length_mm,
                      .time = now(),
                      .surface_depth_m = options.analysis.surface_depth_m};
  save_sample(staged.dataset(), sample);
  staged.publish();
}

// On a disk that is quite full, deletes the few raw frames that let the dataset be written again.
// They are those that the DiskKeeper would delete next.
void make_room_to_open(const OnboardOptions& options) {
  constexpr std::uintmax_t kNeededBytes = 1 << 20;
  if (std::filesystem::space(options.out).available >= kNeededBytes) return;
  const Dataset dataset(options.out);
  std::uintmax_t freed = 0;
  for (Query query(dataset, "SELECT file, size_bytes FROM raw_frames ORDER BY rank DESC");
       freed < kNeededBytes && query.next();) {
    std::error_code already_gone;
    if (std::filesystem::remove(options.frames / query.get<std::string>(), already_gone)) {
      freed += query.get<std::uintmax_t>();
    }
  }
}

struct Tally {
  void add(const SeenFrame& frame) {
    const std::string& status = frame.analysed.record.status;
    ++frames;
    shed += status == "shed" ? 1 : 0;
    objects += std::ssize(frame.analysed.objects);
    if (!frame.counts || !frame.arrived.arrival_s || frames <= kWarmUpFrames) return;
    const double since_s = frame.arrived.pixels.empty() ? now() - frame.arrived.modified
                                                        : uptime_s() - *frame.arrived.arrival_s;
    ++by_latency_ms[static_cast<int>(std::clamp(std::ceil(1000 * since_s), 0., 60e3))];
    ++timed;
  }

  [[nodiscard]] std::optional<int> latency_ms(double share) const {
    std::int64_t below = 0;
    for (const auto& [ms, count] : by_latency_ms) {
      if (below += count; below >= share * timed) return ms;
    }
    return std::nullopt;
  }

  std::int64_t frames = 0, shed = 0, objects = 0, timed = 0;
  std::map<int, std::int64_t> by_latency_ms;
};

void report(const Tally& tally, const OnboardPilot& pilot, JobOutput& output) {
  const MissionStatus status = pilot.status();
  output.fact("control", name_of(pilot.mandate()));
  output.fact("phase", name_of(status.phase));
  output.fact("frames", tally.frames);
  output.fact("frames_shed", tally.shed);
  output.fact("objects", tally.objects);
  output.fact("latency_median_ms", tally.latency_ms(0.5));
  output.fact("latency_p99_ms", tally.latency_ms(0.99));
  output.fact("mapped_volume_l", status.volume_l);
  output.fact("current_east_m_s", status.current ? status.current->east_m_s : NAN);
  output.fact("current_north_m_s", status.current ? status.current->north_m_s : NAN);
}

}  // namespace

SampleRecord mission_sample(const Dataset& dataset, const OnboardOptions& options) {
  const std::vector<SampleRecord> samples = read_samples(dataset);
  if (samples.size() != 1 || samples[0].instrument != kInstrument) {
    throw FileError(dataset.file(), "was not made by `onboard`; choose another `out`");
  }
  if (samples[0].pixel_size_um != options.analysis.pixel_size_um ||
      samples[0].path_length_mm != options.analysis.path_length_mm) {
    throw FileError(dataset.file(),
                    "holds a mission with another calibration; choose another `out`");
  }
  return samples[0];
}

void run_service(OnboardOptions& options, JobContext& context) {
  options.require_calibration();
  const FrameAnalyser analyser(options.analysis);
  options.mission.classes = mission_classes(analyser);
  Logbook logbook(context.progress);
  if (!std::filesystem::exists(options.out)) {
    const OnboardPilot refuses_bad_settings(options, {}, logbook);
    create_dataset(options);
  }
  const FileLock lock(options.out, FileLock::IfHeld::kFail);
  make_room_to_open(options);
  Dataset dataset(options.out, Dataset::Access::kWrite);
  const SampleRecord sample = mission_sample(dataset, options);
  SavedMission saved = read_saved_mission(dataset);
  OnboardPilot pilot(options, saved, logbook);
  logbook.note("start",
               fmt::format("{} {}; control: {}", saved.checkpoint.empty() ? "began" : "resumed",
                           options.out.string(), name_of(pilot.mandate())));
  try {
    add_run(dataset, "onboard", context.settings.to_json());
  } catch (const Error& error) {
    logbook.warn("disk", error.what());
  }
  FrameDesk frames(options, analyser, dataset, sample, logbook);
  Recorder recorder(dataset, sample, options, analyser, std::exchange(saved, {}));
  AutopilotLink link(options, pilot, logbook);
  SystemdWatchdog watchdog;
  Tally tally;
  const auto record = [&](std::vector<SeenFrame> seen, bool with_checkpoint) {
    for (SeenFrame& frame : seen) {
      pilot.count(frame);
      tally.add(frame);
    }
    RecordBatch batch = pilot.take_records(with_checkpoint);
    batch.frames = std::move(seen);
    recorder.add(std::move(batch));
  };

  record({}, true);
  const double started_s = uptime_s();
  while (!context.progress.cancelled() &&
         !(options.exit_when_done && pilot.mandate() == Mandate::kFinished)) {
    // Frames before packets: then the navigation from a frame's moment is in before it is placed.
    frames.poll_source();
    link.receive();
    if (pilot.navigator().clock().knows_speed() || uptime_s() > started_s + kWaitForClockS) {
      frames.dispatch(pilot);
    }
    pilot.act(uptime_s());
    Recorder::News news = recorder.take_news();
    for (auto& answer : news.answers) pilot.transmit(std::move(answer), uptime_s());
    for (const std::string& warning : news.warnings) logbook.warn("disk", warning);
    link.send();
    record(frames.collect(), recorder.wants_checkpoint());
    watchdog.reassure();
  }
  logbook.note("stop", "stopped");
  record(frames.finish(), true);
  report(tally, pilot, context.output);
}

}  // namespace fulmar
