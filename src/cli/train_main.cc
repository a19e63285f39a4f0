// fulmar-train: the part of `fulmar train` that needs LibTorch. Its one argument is the settings as
// JSON. It answers in lines of JSON on standard output, which jobs/train.cc reads.

#include <chrono>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "fulmar/core/curves.h"
#include "fulmar/core/dump_json.h"
#include "fulmar/training/classic/train_classic.h"
#include "fulmar/training/compare.h"
#include "fulmar/training/images/train_image_model.h"
#include "fulmar/training/train_classifier.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

class JsonProgress : public Progress, public CurveListener {
 public:
  void update(std::string_view stage, double done, double total) override {
    const auto time = std::chrono::steady_clock::now();
    if (time - last_update_.load() < std::chrono::milliseconds(100)) return;
    last_update_ = time;
    send({{"stage", stage}, {"done", done}, {"total", total}});
  }
  void note(std::string_view message) override { send({{"note", message}}); }
  void warn(std::string_view message) override { send({{"warning", message}}); }
  void curve_point(const CurvePoint& point) override {
    send({{"lesson", point.lesson},
          {"epoch", point.epoch},
          {"completed", point.completed},
          {"loss", point.loss},
          {"score_name", point.score_name},
          {"score", point.score ? Json(*point.score) : Json()},
          {"seconds_left", point.seconds_left}});
  }

  // When nobody listens any more, the work stops.
  void send(const Json& message) {
    const std::string line = dump_json(message) + "\n";
    if (std::fputs(line.c_str(), stdout) < 0 || std::fflush(stdout) != 0) cancel();
  }

 private:
  std::atomic<std::chrono::steady_clock::time_point> last_update_;
};

JsonProgress progress;

TrainReport train_task(TrainingRun& run) {
  if (run.options.task == "embed") return write_embedder(run);
  if (image_task_named(run.options.task)) return train_image_model(run);
  if (is_classic(run.options.method)) return train_classic(run);
  return train_classifier(run);
}

Json json_of(const Cell& cell) {
  const auto* text = std::get_if<std::string>(&cell.value);
  return text != nullptr ? Json(*text) : Json::parse(cell.json());
}

void train(std::string_view settings_json) {
  TrainOptions options;
  Settings settings;
  options.declare(settings);
  settings.read_json(settings_json);
  TrainingRun run(options, progress);
  const TrainReport report =
      options.compare.empty() ? train_task(run) : compare_remedies(run, train_task);
  Json facts = {{"model", options.out.string()}};
  for (const auto& [name, value] : report.facts) facts[name] = json_of(value);
  Json rows = Json::array();
  for (const std::vector<Cell>& cells : report.rows) {
    rows.push_back(Json::array());
    for (const Cell& cell : cells) rows.back().push_back(json_of(cell));
  }
  progress.send({{"facts", facts}, {"columns", report.columns}, {"rows", rows}});
}

}  // namespace
}  // namespace fulmar

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] != '{') {
    std::fputs("This program is started by `fulmar train`.\n", stderr);
    return 2;
  }
  for (const int signal : {SIGINT, SIGTERM})
    std::signal(signal, [](int) { fulmar::progress.cancel(); });
  std::signal(SIGPIPE, SIG_IGN);
  try {
    fulmar::train(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    fulmar::progress.send({{"error", error.what()},
                           {"usage", dynamic_cast<const fulmar::UsageError*>(&error) != nullptr}});
    return 1;
  }
}
