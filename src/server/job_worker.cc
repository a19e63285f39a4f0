#include "server/job_worker.h"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>
#include <thread>

#include "fulmar/core/curves.h"
#include "fulmar/core/stage_clock.h"
#include "fulmar/core/staged_names.h"
#include "fulmar/core/user_folders.h"
#include "fulmar/formats/write_whole.h"
#include "fulmar/jobs/job_description.h"
#include "fulmar/jobs/perform.h"
#include "server/route.h"
#include "server/sandbox.h"

namespace fulmar {
namespace {

using Json = CheckedJson;

class Reporter : public Progress, public CurveListener, public JobOutput {
 public:
  void update(std::string_view stage, double done, double total) override {
    const std::scoped_lock lock(mutex_);
    stage_clock_.update(stage, done);
    position_ = {done, total};
  }
  void note(std::string_view message) override { send({{"kind", "note"}, {"text", message}}); }
  void warn(std::string_view message) override { send({{"kind", "warning"}, {"text", message}}); }

  void curve_point(const CurvePoint& point) override {
    send({{"kind", "curve"},
          {"lesson", point.lesson},
          {"epoch", point.epoch},
          {"completed", point.completed},
          {"loss", point.loss},
          {"score_name", point.score_name},
          {"score", point.score},
          {"seconds_left", point.seconds_left}});
  }

  void columns(const std::vector<std::string>& names) override {
    send({{"columns", names}});
    if (table != nullptr) table->columns(names);
  }
  void row(const std::vector<Cell>& cells) override {
    throw_if_cancelled();
    if (table != nullptr) {
      table->row(cells);
      return;
    }
    std::string line = "[\"row\"";
    for (const Cell& cell : cells) line += "," + cell.json();
    write(line + "]");
  }
  void fact(const std::string& name, const Cell& value) override { detail(name, value.json()); }
  void detail(const std::string& name, const std::string& json) override {
    write(fmt::format(R"({{"fact":{},"value":{}}})", Cell(name).json(), json));
  }

  void send(const Json& message) { write(json_text(message)); }

  // Sends the latest progress, and the lines that wait in the buffer.
  void flush() {
    const std::scoped_lock lock(mutex_);
    if (const auto position = std::exchange(position_, std::nullopt)) {
      send({{"stage", stage_clock_.stage()},
            {"stage_s", stage_clock_.seconds()},
            {"done", position->first},
            {"total", position->second}});
    }
    std::fflush(stdout);
  }

  TableSink* table = nullptr;  // Takes the rows, if they go to a file.

 private:
  void write(const std::string& line) {
    const std::scoped_lock lock(mutex_);
    std::puts(line.c_str());
  }

  std::recursive_mutex mutex_;
  StageClock stage_clock_;
  std::optional<std::pair<double, double>> position_;
};

// A job's settings once it has read the TOML file of its `config`, if that is one of fulmar's.
std::unique_ptr<Job> configured(const Json& order, const ServedFolder& folder) {
  auto job = job_catalogue().at(order["command"])();
  assign_settings(job->settings, order["settings"], folder);
  try {
    if (order["settings"].contains("config")) job->settings.read_toml(order["settings"]["config"]);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the job reads it again, and says why.
  }
  return job;
}

// Throws Forbidden for settings that lead outside the folder, or to a host that was not allowed.
// Returns the ports that the job may connect to.
std::vector<int> check_reach(const Json& order, const ServedFolder& folder) {
  const auto job = configured(order, folder);
  std::map<std::string, std::string> values;
  for (const Setting& setting : job->settings.all()) {
    values[setting.name] = setting.value_text();
    if (setting_type(setting) != "path" || !setting.is_given) continue;
    for (const std::string& path : setting_values(setting)) folder.check_links_under(path);
  }
  if (std::filesystem::is_directory(values["backbone"]))
    folder.check_links_under(values["backbone"]);
  if (!values["camera"].empty()) throw Forbidden("the workbench does not open cameras");
  if (order["command"] == "simulate rehearsal") return {std::stoi(values["port"])};  // Its own.
  if (!values.contains("host") || !values["replay"].empty()) return {};
  const std::string vehicle = values["host"] + ":" + values["port"];
  if (std::ranges::count(order["vehicles"].get<std::vector<std::string>>(), vehicle) == 0) {
    throw Forbidden("the workbench may not connect to {0}; start it with --vehicle {0}", vehicle);
  }
  return {std::stoi(values["port"])};
}

void run(const Json& order, const ServedFolder& folder, const Progress& signals,
         Reporter& reporter) {
  const std::string scratch = order["scratch"];
  setenv("TMPDIR", scratch.c_str(), 1);
  setenv("FULMAR_CACHE", (folder.root() / ".fulmar-cache").c_str(), 1);
  SandboxRules rules{.writable = {folder.root()},
                     .readable = {hub_cache(), user_cache() / "fulmar"},
                     .tcp_ports = check_reach(order, folder)};
  if (order["downloads"]) {
    for (const char* authorities : {"CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"}) {
      rules.readable.emplace_back(environment_variable(authorities));
    }
    rules.tcp_ports.reset();  // The hub may be behind a proxy on any port.
  } else {
    setenv("HF_HUB_OFFLINE", "1", 1);
  }
  enter_sandbox(rules);

  std::thread([&reporter, &signals] {
    for (pollfd input{STDIN_FILENO, POLLIN, 0};; reporter.flush()) {
      const bool ended = poll(&input, reporter.cancelled() ? 0 : 1, 100) > 0;
      if (ended || signals.cancelled()) reporter.cancel();
    }
  }).detach();

  const auto job = job_catalogue().at(order["command"])();
  assign_settings(job->settings, order["settings"], folder);
  const Path csv = order["csv"];
  if (csv.empty()) {
    perform(*job, reporter, reporter);
    return;
  }
  write_whole(csv, false, [&](std::ostream& stream) {
    CsvWriter writer(stream);
    reporter.table = &writer;
    perform(*job, reporter, reporter);
  });
}

}  // namespace

void run_worker(const ServedFolder& folder, const Progress& signals) {
  std::signal(SIGPIPE, SIG_IGN);
  std::string line;
  std::getline(std::cin, line);
  Reporter reporter;
  try {
    run(Json::parse(line), folder, signals, reporter);
    reporter.flush();
    reporter.send({{"state", "done"}});
  } catch (const std::exception& error) {
    std::string message = with_final_names(error.what());
    if (message.find(std::strerror(EACCES)) != std::string::npos) {
      message += " (the workbench's jobs reach only into the folder that is served)";
    }
    reporter.send({{"state", reporter.cancelled() ? "cancelled" : "failed"}, {"error", message}});
  }
  reporter.flush();
  // The thread that watches the input is still waiting, and the job has closed its files.
  std::_Exit(0);
}

}  // namespace fulmar
