#pragma once

// Runs the workbench's jobs, each in a process of its own (job_worker.h). So a job outlives the tab
// that started it, and its memory or its crash is not the server's.

#include <condition_variable>
#include <list>
#include <thread>

#include "fulmar/core/time.h"
#include "server/route.h"

namespace fulmar {

// A checked request: {"command", "settings", "tag", "csv", "downloads"}.
struct JobOrder {
  // Throws UsageError or Forbidden.
  JobOrder(const CheckedJson& request, const ServedFolder& folder);

  std::string command;
  std::string settings;    // JSON: those that were given, with paths counted from the folder.
  std::string tag;         // The caller's own, to find the job again.
  Path csv;                // The table goes to this new file.
  bool downloads = false;  // It may fetch a pretrained network.
  std::string command_line;
  std::vector<std::string> missing;  // Required settings without a value.
  int listens_on = 0;                // The port of a simulated vehicle.
};

class JobRunner {
 public:
  // Jobs may connect to the `vehicles`, each HOST:PORT, and to simulators that were started here.
  JobRunner(const ServedFolder& folder, std::vector<std::string> vehicles);
  JobRunner(const JobRunner&) = delete;
  JobRunner& operator=(const JobRunner&) = delete;
  ~JobRunner();

  [[nodiscard]] const std::vector<std::string>& vehicles() const { return vehicles_; }

  // Returns the job's id at once.
  std::int64_t start(const JobOrder& order);
  // Waits, and returns what `describe` would. The job is never listed.
  [[nodiscard]] std::string run(const JobOrder& order);

  // The first call asks the job to stop in good order, and a second one kills it.
  void cancel(std::int64_t id);
  // Cancels every job and waits for them. None starts afterwards.
  void stop();

  // JSON, as docs/api.md has it. The list leaves out messages and rows.
  [[nodiscard]] std::string describe(std::int64_t id, std::size_t log_from, std::size_t rows_from);
  [[nodiscard]] std::string list();

 private:
  struct Running;

  std::shared_ptr<Running> launch(const JobOrder& order, bool listed);
  void follow(Running& job);
  [[nodiscard]] Running& find(std::int64_t id);

  const ServedFolder& folder_;
  std::vector<std::string> vehicles_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<std::shared_ptr<Running>> jobs_;
  std::int64_t last_id_ = 0;
  bool stopped_ = false;
};

}  // namespace fulmar
