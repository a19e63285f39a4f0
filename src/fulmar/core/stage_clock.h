#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

namespace fulmar {

// How long the stage that a job last reported has been running.
class StageClock {
 public:
  // True if a stage begins here: another one, or the same one again from nothing.
  bool update(std::string_view stage, double done) {
    const bool begins_again = std::exchange(done_, done) > 0 && done == 0;
    if (stage == stage_ && !begins_again) return false;
    stage_ = stage;
    start_ = Clock::now();
    return true;
  }

  [[nodiscard]] const std::string& stage() const { return stage_; }
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::string stage_;
  double done_ = 0;
  Clock::time_point start_;
};

}  // namespace fulmar
