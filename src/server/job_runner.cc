#include "server/job_runner.h"

#include <fmt/ranges.h>

#include <cstring>

#include "fulmar/core/child_process.h"
#include "fulmar/jobs/job_description.h"
#include "server/http.h"

namespace fulmar {
namespace {

using Json = CheckedJson;

constexpr int kMostAtOnce = 32;
constexpr std::size_t kMostRemembered = 50;
constexpr std::size_t kMostMessages = 10'000;
constexpr std::size_t kMostKeptRowBytes = 4 << 20;
constexpr std::size_t kMostAnsweredRowBytes = 32 << 20;

std::string json_array(const std::vector<std::string>& items, std::size_t from) {
  const auto first = items.begin() + std::min(from, items.size());
  return fmt::format("[{}]", fmt::join(first, items.end(), ","));
}

}  // namespace

JobOrder::JobOrder(const Json& request, const ServedFolder& folder)
    : command(request.value("command", "")),
      tag(request.value("tag", "")),
      downloads(request.value("downloads", false)) {
  if (command == "serve") throw Forbidden("the workbench does not start another");
  if (!job_catalogue().contains(command)) throw UsageError("there is no command \"{}\"", command);
  const auto job = job_catalogue().at(command)();
  assign_settings(job->settings, request.value("settings", Json()), folder);
  if (command == "simulate vehicle" || command == "simulate rehearsal") {
    // Other jobs may connect to this port and no other, so it has to be known.
    Setting& port = job->settings.at("port");
    if (!port.is_given || port.value_text() == "0") port.assign(std::to_string(free_port()));
    listens_on = std::stoi(port.value_text());
  }
  Json given = Json::object();
  for (const Setting& setting : job->settings.all()) {
    if (setting.is_required && !setting.is_given) missing.push_back(setting.name);
    if (!setting.is_given) continue;
    given[setting.name] =
        std::visit([](const auto* value) { return Json(*value); }, setting.variable);
  }
  settings = json_text(given);
  command_line = fulmar::command_line(command, job->settings);
  if (const std::string file = request.value("csv", ""); !file.empty()) {
    csv = folder.relative(file);
    command_line += " > " + shell_quoted(csv.string());
  }
}

struct JobRunner::Running {
  void take(std::string_view line) {
    if (line.starts_with("[\"row\",")) {
      // Rows are many, and are passed on as they came.
      row_bytes += line.size();
      if (row_bytes <= (listed ? kMostKeptRowBytes : kMostAnsweredRowBytes)) {
        rows.push_back("[" + std::string(line.substr(std::strlen("[\"row\","))));
      } else {
        ++rows_left_out;
        if (!listed) process.close_input();
      }
      return;
    }
    Json message = Json::parse(line, nullptr, false);
    if (!message.is_object()) message = {{"kind", "note"}, {"text", line}};  // A library's own.
    if (message.contains("fact")) {  // Kept apart, in the order that the job gave them.
      facts.push_back(json_text(message["fact"]) + ":" + json_text(message["value"]));
    } else if (!message.contains("kind")) {
      summary.update(message);
    } else if (log.size() < kMostMessages) {
      log.push_back(json_text(message));
    }
  }

  void end(const std::string& abnormal_end) {
    running = false;
    summary["ended"] = now();
    if (summary["state"] == "running") {
      summary["state"] = stop_asked ? "cancelled" : "failed";
      summary["error"] = "the job " + abnormal_end;
    }
    if (!listed && rows_left_out > 0) {
      summary["state"] = "failed";
      summary["error"] = "the table is too large to show; save it as a CSV file";
    }
  }

  [[nodiscard]] std::string describe(std::size_t log_from, std::size_t rows_from) const {
    std::string text = json_text(summary);
    text.pop_back();
    return fmt::format(R"({},"facts":{{{}}},"log":{},"rows":{},"rows_left_out":{}}})", text,
                       fmt::join(facts, ","), json_array(log, log_from),
                       json_array(rows, rows_from), rows_left_out);
  }

  ChildProcess process;
  std::int64_t id = 0;
  bool listed = false;
  int listens_on = 0;
  bool running = true;
  bool stop_asked = false;
  Json summary;
  std::vector<std::string> facts;
  std::vector<std::string> log;
  std::vector<std::string> rows;
  std::size_t row_bytes = 0;
  std::size_t rows_left_out = 0;
  std::jthread follower;
};

JobRunner::JobRunner(const ServedFolder& folder, std::vector<std::string> vehicles)
    : folder_(folder), vehicles_(std::move(vehicles)) {}

JobRunner::~JobRunner() { stop(); }

std::shared_ptr<JobRunner::Running> JobRunner::launch(const JobOrder& order, bool listed) {
  if (!order.missing.empty()) {
    throw UsageError("{} needs {}", order.command, fmt::join(order.missing, " and "));
  }
  const std::scoped_lock lock(mutex_);
  if (stopped_) throw Error("the server is stopping");
  if (std::ranges::count(jobs_, true, &Running::running) >= kMostAtOnce) {
    throw Error("{} jobs are running already; wait for one to end", kMostAtOnce);
  }
  std::vector<std::string> vehicles = vehicles_;
  for (const auto& job : jobs_) {
    if (job->running && job->listens_on != 0) {
      vehicles.push_back(fmt::format("127.0.0.1:{}", job->listens_on));
    }
  }
  if (jobs_.size() >= kMostRemembered + kMostAtOnce) {
    jobs_.erase(std::ranges::find(jobs_, false, &Running::running));
  }
  Json summary = {{"id", listed ? ++last_id_ : 0},
                  {"command", order.command},
                  {"settings", Json::parse(order.settings)},
                  {"tag", order.tag},
                  {"csv", order.csv},
                  {"command_line", order.command_line},
                  {"state", "running"},
                  {"started", now()},
                  {"columns", Json::array()}};
  const Json instructions = {{"command", order.command},
                             {"settings", summary["settings"]},
                             {"csv", order.csv},
                             {"vehicles", vehicles},
                             {"scratch", folder_.scratch()},
                             {"downloads", order.downloads}};
  auto job = std::make_shared<Running>();
  job->process.start({program_folder() / "fulmar", "serve", folder_.root(), "--worker"}, true);
  job->process.send(json_text(instructions) + "\n");
  job->id = summary["id"];
  job->listed = listed;
  job->listens_on = order.listens_on;
  job->summary = std::move(summary);
  if (listed) job->follower = std::jthread([this, &running = *job] { follow(running); });
  return jobs_.emplace_back(std::move(job));
}

void JobRunner::follow(Running& job) {
  job.process.read_lines([&](std::string_view line) {
    const std::scoped_lock lock(mutex_);
    job.take(line);
  });
  const std::string how = job.process.wait();
  const std::scoped_lock lock(mutex_);
  job.end(how);
  ended_.notify_all();
}

std::int64_t JobRunner::start(const JobOrder& order) { return launch(order, true)->id; }

std::string JobRunner::run(const JobOrder& order) {
  const auto job = launch(order, false);
  follow(*job);
  const std::scoped_lock lock(mutex_);
  jobs_.remove(job);
  return job->describe(0, 0);
}

JobRunner::Running& JobRunner::find(std::int64_t id) {
  const auto found = std::ranges::find(jobs_, id, &Running::id);
  if (found == jobs_.end() || !(*found)->listed) throw NotFound("there is no job {}", id);
  return **found;
}

void JobRunner::cancel(std::int64_t id) {
  const std::scoped_lock lock(mutex_);
  Running& job = find(id);
  if (!job.running) return;
  job.summary["stopping"] = true;
  std::exchange(job.stop_asked, true) ? job.process.kill() : job.process.close_input();
}

void JobRunner::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  for (const auto& job : jobs_) job->process.close_input();
  const auto all_ended = [this] { return std::ranges::none_of(jobs_, &Running::running); };
  if (ended_.wait_for(lock, std::chrono::seconds(30), all_ended)) return;
  for (const auto& job : jobs_) job->process.kill();
  ended_.wait(lock, all_ended);
}

std::string JobRunner::describe(std::int64_t id, std::size_t log_from, std::size_t rows_from) {
  const std::scoped_lock lock(mutex_);
  return find(id).describe(log_from, rows_from);
}

std::string JobRunner::list() {
  const std::scoped_lock lock(mutex_);
  Json listed = Json::array();
  for (const auto& job : jobs_) {
    if (job->listed) listed.push_back(job->summary);
  }
  return json_text({{"jobs", std::move(listed)}});
}

}  // namespace fulmar
