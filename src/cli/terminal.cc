#include "cli/terminal.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>

namespace fulmar {

void TerminalProgress::update(std::string_view stage, double done, double total) {
  static const bool interactive = isatty(STDERR_FILENO) != 0;
  const std::scoped_lock lock(mutex_);
  const auto time = Clock::now();
  if (stage_clock_.update(stage, done)) {
    done_at_start_ = done;
    last_shown_ = time;
  }
  if (time - last_shown_ < std::chrono::milliseconds(interactive ? 200 : 5000)) return;
  last_shown_ = time;
  std::string line = fmt::format("{}: {:.0f}", stage, done);
  if (total > 0 && done > done_at_start_) {
    const double rate = (done - done_at_start_) / stage_clock_.seconds();
    const int left_s = static_cast<int>((total - done) / rate);
    line += fmt::format(" of {:.0f} ({:.0f}%), ", total, 100 * done / total);
    if (rate >= 0.1) line += fmt::format("{:.1f}/s, ", rate);
    line += fmt::format("{}:{:02} left", left_s / 60, left_s % 60);
  }
  clear_line();
  fmt::print(stderr, "{}{}", line, interactive ? "" : "\n");
  line_open_ = interactive;
}

void TerminalProgress::note(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  clear_line();
  fmt::print(stderr, "{}\n", message);
}

void TerminalProgress::warn(std::string_view message) { note(fmt::format("warning: {}", message)); }

void TerminalProgress::clear_line() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(line_open_, false)) fmt::print(stderr, "\r\033[K");
}

TerminalOutput::TerminalOutput(bool json, TerminalProgress& progress)
    : json_(json), progress_(progress), csv_(std::cout), json_rows_(std::cout) {}

void TerminalOutput::columns(const std::vector<std::string>& names) {
  progress_.clear_line();
  has_table_ = true;
  if (json_) {
    std::cout << "{\"rows\":";
    json_rows_.columns(names);
  } else {
    csv_.columns(names);
  }
}

void TerminalOutput::row(const std::vector<Cell>& cells) {
  progress_.throw_if_cancelled();
  json_ ? json_rows_.row(cells) : csv_.row(cells);
}

void TerminalOutput::fact(const std::string& name, const Cell& value) {
  fact_names_.push_back(name);
  facts_.push_back(value);
  detail(name, value.json());
}

void TerminalOutput::detail(const std::string& name, const std::string& json) {
  json_members_.push_back(fmt::format("{}:{}", Cell(name).json(), json));
}

void TerminalOutput::finish() {
  progress_.clear_line();
  if (json_) {
    if (has_table_) json_rows_.finish();
    const char* opening = has_table_ ? (json_members_.empty() ? "" : ",") : "{";
    std::cout << fmt::format("{}{}}}\n", opening, fmt::join(json_members_, ","));
  } else if (!has_table_ && !facts_.empty()) {
    csv_.columns(fact_names_);
    csv_.row(facts_);
  }
  if (!std::cout.flush()) throw Error("standard output cannot be written; is the disk full?");
  if (json_ || !has_table_) return;
  for (std::size_t index = 0; index < facts_.size(); ++index) {
    const std::string text = facts_[index].text();
    if (!text.empty()) progress_.note(fmt::format("{}: {}", fact_names_[index], text));
  }
}

}  // namespace fulmar
