#pragma once

#include <map>
#include <utility>
#include <vector>

#include "fulmar/core/progress.h"
#include "fulmar/store/mission_log.h"

namespace fulmar {

// What happens aboard, told to whoever watches and kept for the dataset.
class Logbook {
 public:
  explicit Logbook(Progress& progress) : progress_(progress) {}

  void set_time(UnixTime time) { time_ = time; }
  void note(const std::string& kind, const std::string& message);
  void warn(const std::string& kind, const std::string& message);
  // For what may go on for hours: at most one warning of this kind in ten minutes.
  void warn_rarely(const std::string& kind, const std::string& message);

  [[nodiscard]] bool has_warned_lately(const std::string& kind) const;
  [[nodiscard]] std::vector<MissionEvent> take_events() { return std::exchange(events_, {}); }

 private:
  Progress& progress_;
  UnixTime time_ = now();
  std::map<std::string, UnixTime> last_warning_;
  std::vector<MissionEvent> events_;
};

}  // namespace fulmar
