#include "fulmar/jobs/onboard/logbook.h"

#include <cmath>

namespace fulmar {
namespace {

constexpr double kQuietS = 600;

}  // namespace

void Logbook::note(const std::string& kind, const std::string& message) {
  events_.push_back({time_, kind, message});
  progress_.note(fmt::format("{} {}", format_time(std::floor(time_)), message));
}

void Logbook::warn(const std::string& kind, const std::string& message) {
  last_warning_[kind] = time_;
  events_.push_back({time_, kind, message});
  progress_.warn(message);
}

void Logbook::warn_rarely(const std::string& kind, const std::string& message) {
  if (!has_warned_lately(kind)) warn(kind, message);
}

bool Logbook::has_warned_lately(const std::string& kind) const {
  const auto last = last_warning_.find(kind);
  return last != last_warning_.end() && std::abs(time_ - last->second) < kQuietS;
}

}  // namespace fulmar
