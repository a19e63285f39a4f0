#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "fulmar/core/progress.h"
#include "fulmar/core/settings.h"
#include "fulmar/core/table.h"

namespace fulmar {

// What a job answers with: at most one table, and named facts. With --json they form one object,
// the table under "rows". Without it the table is CSV on standard output and the facts follow on
// standard error; if there is no table, the facts are the one row of the CSV.
class JobOutput : public TableSink {
 public:
  virtual void fact(const std::string& name, const Cell& value) = 0;
  // Nested detail, already in JSON. Only --json shows it.
  virtual void detail(const std::string& name, const std::string& json) = 0;
};

// For a job that runs another as one of its steps.
class DiscardedOutput : public JobOutput {
 public:
  void columns(const std::vector<std::string>& /*names*/) override {}
  void row(const std::vector<Cell>& /*cells*/) override {}
  void fact(const std::string& /*name*/, const Cell& /*value*/) override {}
  void detail(const std::string& /*name*/, const std::string& /*json*/) override {}
};

struct JobContext {
  Settings& settings;  // Bound to the job's options: for reading a config, and for the record.
  Progress& progress;
  JobOutput& output;
};

// A whole task, as every door sees it: fill in `settings`, then `run`.
struct Job {
  std::string summary;
  Settings settings;
  std::function<void(Progress&, JobOutput&)> run;
};

// By command, such as "process" or "simulate frames". Each call gives a job with default settings.
[[nodiscard]] std::map<std::string, std::function<std::unique_ptr<Job>()>>& job_catalogue();

// A job's source file holds one of these at namespace scope.
template <class Options>
struct JobRegistration {
  JobRegistration(const char* command, const char* summary, void (*run)(Options&, JobContext&)) {
    job_catalogue()[command] = [summary, run] {
      auto job = std::make_unique<Job>(summary);
      auto options = std::make_shared<Options>();
      options->declare(job->settings);
      job->run = [options, run, &settings = job->settings](Progress& progress, JobOutput& output) {
        JobContext context{settings, progress, output};
        run(*options, context);
      };
      return job;
    };
  }
};

// Runs a command with settings as they would be typed: {{"input", folder}, {"pixel-size", "27.5"}}.
void run_job(const std::string& command,
             const std::vector<std::pair<std::string, std::string>>& settings, Progress& progress,
             JobOutput& output);

}  // namespace fulmar
