#include "fulmar/training/training_run.h"

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <chrono>
#include <fstream>
#include <nlohmann/json.hpp>

#include "fulmar/core/allocator.h"
#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/formats/write_whole.h"
#include "fulmar/imaging/image_threads.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr const char* kManifest = "run.json";
constexpr double kShareForFinishing = 0.02;

// What must be the same for a run to go on from another's checkpoints.
std::string identity_of(TrainOptions options, std::uint64_t data_digest) {
  const TrainOptions defaults;
  options.data = options.out = "";
  options.minutes = defaults.minutes;
  options.threads = defaults.threads;
  options.device = defaults.device;
  options.credit = defaults.credit;
  options.overwrite = defaults.overwrite;
  Settings settings;
  options.declare(settings);
  return sha256(fmt::format("{} {} {}", version(), data_digest, settings.to_json()));
}

}  // namespace

struct TrainingRun::Held {
  Held(const TrainOptions& options, int threads)
      : output(options.out, options.overwrite),
        folder(options.out.string() + ".checkpoint"),
        limit(tbb::global_control::max_allowed_parallelism, threads) {}

  [[nodiscard]] double seconds_spent() const {
    return seconds_before + std::chrono::duration<double>(Clock::now() - start).count();
  }

  StagedOutput output;
  Path folder;
  tbb::global_control limit;
  ImageThreads image_threads;
  Clock::time_point start = Clock::now();
  double seconds_before = 0;
  std::string signature;
  std::map<std::string, std::string> decisions;
};

TrainingRun::TrainingRun(const TrainOptions& train_options, Progress& listener)
    : options(train_options),
      progress(listener),
      threads(options.threads.value_or(tbb::info::default_concurrency())),
      held_(std::make_unique<Held>(options, threads)) {
  options.check();
  write_file(held_->output.path(), "");
  const Path& folder = held_->folder;
  if (fs::exists(folder) && !fs::exists(folder / kManifest) &&
      !(fs::is_directory(folder) && list_files(folder).empty())) {
    throw FileError(folder, "is in the way of the checkpoints; move it, or choose another --out");
  }
  keep_freed_memory();
}

TrainingRun::~TrainingRun() {
  std::error_code ignored;
  if (!held_->signature.empty() && fs::exists(held_->folder, ignored)) {
    progress.note(fmt::format("The same command goes on from {}", held_->folder.string()));
  }
}

double TrainingRun::seconds_left() const {
  return (1 - kShareForFinishing) * 60 * options.minutes - held_->seconds_spent();
}

Path TrainingRun::folder() const { return held_->output.path().parent_path(); }

TrainerOptions TrainingRun::trainer_options(const OptimiserOptions& optimiser) const {
  return {optimiser, options.device == "auto", threads, options.seed};
}

void TrainingRun::identify(std::uint64_t data_digest) {
  held_->signature = identity_of(options, data_digest);
  const Path file = held_->folder / kManifest;
  if (!fs::exists(file)) return;
  const auto manifest = nlohmann::json::parse(read_file(file), nullptr, false);
  if (manifest.is_object() && manifest.value("signature", "") == held_->signature) {
    held_->seconds_before = manifest.at("seconds");
    manifest.at("decisions").get_to(held_->decisions);
    progress.note(fmt::format("Resuming from {}, after {:.1f} minutes", held_->folder.string(),
                              held_->seconds_before / 60));
  } else {
    progress.note(
        fmt::format("Starting afresh: {} is of other data or settings", held_->folder.string()));
    fs::remove_all(held_->folder);
  }
}

Path TrainingRun::checkpoint(std::string_view name) const {
  return held_->signature.empty() ? Path() : held_->folder / name;
}

void TrainingRun::keep(std::string_view name, const std::function<void(std::ostream&)>& write) {
  if (held_->signature.empty()) return;
  const nlohmann::json manifest = {{"signature", held_->signature},
                                   {"seconds", held_->seconds_spent()},
                                   {"decisions", held_->decisions}};
  try {
    write_whole(held_->folder / kManifest, true, [&](std::ostream& out) { out << manifest; });
    write_whole(checkpoint(name), true, write);
  } catch (const std::runtime_error& error) {
    progress.warn(fmt::format("no checkpoint was kept: {}", error.what()));
  }
}

std::string TrainingRun::remember(const std::string& name,
                                  const std::function<std::string()>& decide) {
  if (!held_->decisions.contains(name)) held_->decisions.emplace(name, decide());
  return held_->decisions[name];
}

void TrainingRun::publish(std::string_view model_bytes) {
  write_file(held_->output.path(), model_bytes);
  held_->output.publish();
  fs::remove_all(held_->folder);
}

}  // namespace fulmar
