// `onboard --check`. It only listens and looks: nothing is sent to the vehicle, nothing is stored.

#include <fmt/ranges.h>

#include <cmath>

#include "fulmar/jobs/failed_check.h"
#include "fulmar/jobs/onboard/frame_desk.h"
#include "fulmar/jobs/onboard/imc_link.h"
#include "fulmar/jobs/onboard/service.h"
#include "fulmar/vehicle/shore_seal.h"

namespace fulmar {
namespace {

constexpr std::size_t kFramesWanted = 8;
constexpr double kLargestSkewS = 5;
// What a dataset grows by, apart from crops.
constexpr double kBytesPerSecond = 1000;
constexpr double kBytesPerFrame = 500;
constexpr double kBytesPerObject = 500;

// What a few seconds of listening and looking found.
struct Survey {
  std::string link_failure;
  LinkWatch heard;
  std::optional<VehiclePose> pose;
  double autopilot_ahead_s = 0;
  std::string camera_failure;
  std::vector<ArrivedFrame> frames;
  double camera_ahead_s = 0;
};

Survey survey(const OnboardOptions& options, Progress& progress) {
  Survey found;
  const auto noting = [](std::string& failure, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      failure = error.what();
    }
  };
  std::optional<ImcLink> link;
  std::unique_ptr<LiveSource> source;
  noting(found.camera_failure, [&] { source = open_frame_source(options); });
  noting(found.link_failure, [&] { link.emplace(options.host, options.port, 3); });
  VehicleFinder vehicle(options.vehicle_id);
  Telemetry telemetry;
  const auto listen = [&] {
    for (const imc::Packet& packet : link->receive(0)) {
      vehicle.note(packet);
      if (vehicle.id() && packet.source != vehicle.id()) continue;
      found.heard.note(packet.message);
      if (vehicle.id() && std::holds_alternative<VehiclePose>(telemetry.read(packet))) {
        found.pose = telemetry.pose();
        found.autopilot_ahead_s = packet.time - now();
      }
    }
  };
  const auto look = [&] {
    for (ArrivedFrame& frame : source->poll()) {
      found.camera_ahead_s = frame.time - now();
      if (found.frames.size() < kFramesWanted) found.frames.push_back(std::move(frame));
    }
  };
  for (const double end_s = uptime_s() + LinkWatch::kPatienceS; uptime_s() < end_s;) {
    progress.throw_if_cancelled();
    const bool listens = found.link_failure.empty() && !(found.pose && found.heard.gaps().empty());
    const bool looks = source && found.frames.size() < kFramesWanted;
    if (!listens && !looks) break;
    if (listens) noting(found.link_failure, listen);
    if (looks) noting(found.camera_failure, look);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return found;
}

// Each check passes with the words that it returns, and fails with those of the Error it throws.
class PreDiveTest {
 public:
  PreDiveTest(OnboardOptions& options, JobContext& context)
      : options_(options), context_(context), found_(survey(options, context.progress)) {}

  void run() {
    context_.output.columns({"check", "result", "detail"});
    judge("model", &PreDiveTest::model);
    judge("calibration", &PreDiveTest::calibration);
    judge("camera", &PreDiveTest::camera);
    judge("light", &PreDiveTest::light);
    judge("link", &PreDiveTest::link);
    judge("clock", &PreDiveTest::clock);
    judge("mission", &PreDiveTest::mission);
    judge("shore", &PreDiveTest::shore_link);
    judge("disk", &PreDiveTest::disk);
    context_.output.fact("ready", failed_.empty());
    if (!failed_.empty()) throw FailedCheck("not ready to dive: {}", fmt::join(failed_, ", "));
  }

 private:
  void judge(const char* name, std::string (PreDiveTest::*check)()) {
    std::vector<Cell> row;
    try {
      row = {name, "pass", (this->*check)()};
    } catch (const std::exception& error) {
      row = {name, "fail", error.what()};
      failed_.push_back(name);
    }
    context_.output.row(row);
    for (const std::string& doubt : std::exchange(doubts_, {}))
      context_.output.row({name, "warn", doubt});
  }

  static void needs(bool passed, std::string_view check) {
    if (!passed) throw Error("not tested, for want of the {}", check);
  }

  std::string model() {
    const auto& classifier = analyser_.emplace(options_.analysis).classifier();
    options_.mission.classes = mission_classes(*analyser_);
    if (!classifier && !analyser_->classes().empty()) {
      return fmt::format("a segmenter of {} classes", analyser_->classes().size());
    }
    if (!classifier) return "none: every object counts as \"all\"";
    return fmt::format("{}, {} classes, SHA-256 {:.12}", classifier->name(),
                       classifier->classes().size(), classifier->sha256());
  }

  std::string calibration() {
    options_.require_calibration();
    calibrated_ = true;
    return fmt::format("{} um a pixel, {} mm of water", *options_.analysis.pixel_size_um,
                       *options_.analysis.path_length_mm);
  }

  std::string camera() {
    const auto& frames = found_.frames;
    if (frames.size() < 2 && !found_.camera_failure.empty())
      throw Error("{}", found_.camera_failure);
    if (frames.size() < 2) {
      throw Error("{} new frames in {} s; is the camera writing to {}?", frames.size(),
                  LinkWatch::kPatienceS, options_.frames.string());
    }
    frames_per_s_ = (frames.size() - 1) / std::max(frames.back().time - frames.front().time, 1e-3);
    return fmt::format("{:.3g} frames a second", frames_per_s_);
  }

  std::string light() {
    needs(frames_per_s_ > 0 && analyser_ && calibrated_, "camera, model or calibration");
    Imager imager(*analyser_);
    const double start_s = uptime_s();
    for (const ArrivedFrame& frame : found_.frames) {
      std::ranges::move(imager.take(frame), std::back_inserter(seen_));
    }
    std::ranges::move(imager.finish(), std::back_inserter(seen_));
    const double frame_s = (uptime_s() - start_s) / seen_.size();
    if (frame_s * frames_per_s_ > 1) {
      doubts_.push_back(
          fmt::format("a frame takes {:.0f} ms, so some will be shed", 1000 * frame_s));
    }
    for (const SeenFrame& frame : seen_) {
      const FrameRecord& each = frame.analysed.record;
      if (each.status != kStatusOk)
        throw Error("{} is {}: {}", each.name, each.status, each.reason);
    }
    const FrameRecord& last = seen_.back().analysed.record;
    const double usable = *last.usable_px / *last.width_px / *last.height_px;
    if (usable < 0.5 && options_.analysis.region.empty()) {
      doubts_.emplace_back("less than half of the frame is lit, clean and not saturated");
    }
    return fmt::format("{} x {} px, level {:.0f}, noise {:.1f}, {:.0f}% usable ({:.3g} mL)",
                       *last.width_px, *last.height_px, *last.brightness, *last.noise, 100 * usable,
                       1000 * *last.volume_l);
  }

  std::string link() {
    if (!found_.link_failure.empty()) throw Error("{}", found_.link_failure);
    for (const auto& [advice, stops_steering] : found_.heard.gaps()) {
      if (stops_steering) throw Error("{}", advice);
      doubts_.push_back(advice);
    }
    if (!found_.pose) throw Error("the autopilot has no valid position and depth yet");
    return fmt::format("the vehicle is at {:.5f},{:.5f}", found_.pose->position.latitude,
                       found_.pose->position.longitude);
  }

  std::string clock() {
    needs(found_.pose.has_value(), "link");
    const std::string skews =
        fmt::format("against this computer the autopilot is {:+.1f} s and the camera {:+.1f} s",
                    found_.autopilot_ahead_s, found_.camera_ahead_s);
    if (std::max(std::abs(found_.autopilot_ahead_s), std::abs(found_.camera_ahead_s)) >
        kLargestSkewS) {
      throw Error("{}; set them all to UTC", skews);
    }
    return skews;
  }

  std::string mission() {
    needs(analyser_.has_value(), "model");
    MissionLoop loop(options_.mission);
    if (std::filesystem::exists(options_.out)) {
      const Dataset dataset(options_.out);
      std::ignore = mission_sample(dataset, options_);
      const std::string checkpoint = read_saved_mission(dataset).checkpoint;
      if (!checkpoint.empty()) MissionLoop(options_.mission).restore(checkpoint);
      doubts_.push_back(
          fmt::format("{} exists, so its mission is resumed; a new one needs another `out`",
                      options_.out.string()));
    }
    if (const auto& pose = found_.pose) {
      loop.add(Navigation{pose->time, pose->position, pose->depth_m, pose->attitude.heading});
      std::ignore = loop.steer(pose->time);
      if (const std::string problem = loop.status().problem; !problem.empty())
        throw Error("{}", problem);
    }
    return fmt::format("{} h, control: {}", options_.mission.limits.hours, options_.control);
  }

  std::string shore_link() {
    if (!options_.shore.key.empty()) {
      std::ignore = shore::read_key(options_.shore.key);
    } else if (options_.control == "operator") {
      throw Error("`control` waits for the operator, who cannot be heard without `shore-key`");
    } else {
      doubts_.emplace_back("without `shore-key` no command is accepted");
    }
    return fmt::format("summaries by: {}", options_.shore.link);
  }

  std::string disk() {
    needs(!seen_.empty(), "camera");
    double raw_bytes = 0;
    double record_bytes = 0;
    for (const SeenFrame& frame : seen_) {
      raw_bytes += frame.arrived.size_bytes +
                   frame.arrived.pixels.total() * CV_ELEM_SIZE(frame.arrived.pixels.type());
      record_bytes += kBytesPerFrame;
      for (const AnalysedObject& object : frame.analysed.objects) {
        record_bytes += kBytesPerObject + object.png.size();
      }
    }
    const double lots_per_hour = 3600 * frames_per_s_ / seen_.size();
    const double records_per_hour = lots_per_hour * record_bytes + 3600 * kBytesPerSecond;
    const auto room = [this](Path folder) {
      while (!std::filesystem::exists(folder)) folder = folder.parent_path();
      return std::max(0., options_.disk.room_bytes(folder, 0) - options_.disk.reserve_bytes());
    };
    const double record_hours = room(std::filesystem::absolute(options_.out)) / records_per_hour;
    const double raw_hours =
        std::min(record_hours, room(std::filesystem::absolute(options_.frames)) /
                                   (records_per_hour + lots_per_hour * raw_bytes));
    context_.output.fact("record_hours", std::floor(10 * record_hours) / 10);
    context_.output.fact("raw_frame_hours", std::floor(10 * raw_hours) / 10);
    const std::string hours = fmt::format(
        "room for {:.1f} h of records at today's count of objects, or {:.1f} h with every raw "
        "frame",
        record_hours, raw_hours);
    if (record_hours < options_.mission.limits.hours) throw Error("{}", hours);
    return hours;
  }

  OnboardOptions& options_;
  JobContext& context_;
  Survey found_;
  std::optional<FrameAnalyser> analyser_;
  bool calibrated_ = false;
  double frames_per_s_ = 0;
  std::vector<SeenFrame> seen_;
  std::vector<std::string> doubts_;
  std::vector<std::string_view> failed_;
};

}  // namespace

void run_check(OnboardOptions& options, JobContext& context) {
  PreDiveTest(options, context).run();
}

}  // namespace fulmar
