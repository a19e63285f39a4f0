#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>

#include "fulmar/core/stage_clock.h"
#include "fulmar/jobs/job.h"

namespace fulmar {

// Progress on standard error: one line that redraws itself in a terminal, occasional lines in a
// log.
class TerminalProgress : public Progress {
 public:
  void update(std::string_view stage, double done, double total) override;
  void note(std::string_view message) override;
  void warn(std::string_view message) override;
  void clear_line();

 private:
  using Clock = std::chrono::steady_clock;

  std::recursive_mutex mutex_;
  StageClock stage_clock_;
  double done_at_start_ = 0;
  Clock::time_point last_shown_;
  bool line_open_ = false;
};

// A job's answer on standard output.
class TerminalOutput : public JobOutput {
 public:
  TerminalOutput(bool json, TerminalProgress& progress);

  void columns(const std::vector<std::string>& names) override;
  void row(const std::vector<Cell>& cells) override;
  void fact(const std::string& name, const Cell& value) override;
  void detail(const std::string& name, const std::string& json) override;
  void finish();

 private:
  bool json_;
  TerminalProgress& progress_;
  bool has_table_ = false;
  CsvWriter csv_;
  JsonRowWriter json_rows_;
  std::vector<std::string> fact_names_;
  std::vector<Cell> facts_;
  std::vector<std::string> json_members_;
};

}  // namespace fulmar
