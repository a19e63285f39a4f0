#pragma once

// A vehicle's clocks step: at the first satellite fix, or when a time server answers. The mission
// runs on a time line that does not, and each clock is tied to it by an offset that takes up its
// steps. So a frame and the depth at which it was taken meet whichever clock has stepped.

#include <optional>

#include "fulmar/core/time.h"

namespace fulmar {

struct PlacedTime {
  UnixTime time = 0;  // On the mission's time line.
  double step_s = 0;  // How far the source's clock has just jumped, forward being positive.
};

// The mission's time line, kept by the autopilot's stamps. `uptime_s` is this computer's monotonic
// clock. A simulator's stamps may run many times faster than that.
class MissionClock {
 public:
  // After a restart, give the offset and time that were saved.
  explicit MissionClock(double offset_s = 0, UnixTime latest = 0)
      : offset_s_(offset_s), latest_(latest) {}

  // Takes the stamp of each navigation message, as it arrives.
  PlacedTime advance(UnixTime stamp, double uptime_s);
  // For other messages, which may be stamped just across a step.
  [[nodiscard]] UnixTime place(UnixTime stamp) const;

  [[nodiscard]] bool is_set() const { return arrival_s_.has_value(); }
  [[nodiscard]] bool knows_speed() const { return speed_.has_value(); }
  [[nodiscard]] UnixTime latest() const { return latest_; }
  [[nodiscard]] UnixTime at(double uptime_s) const;
  [[nodiscard]] double offset_s() const { return offset_s_; }  // Mission time less the stamp.
  [[nodiscard]] double speed() const {
    return speed_.value_or(1);
  }  // Mission seconds in a real one.

 private:
  double offset_s_;
  UnixTime latest_;
  std::optional<double> arrival_s_;
  std::optional<double> speed_;
  UnixTime lap_time_ = 0;
  double lap_uptime_s_ = 0;
};

// Places the camera's stamps on the time line. A stamp is believed while it is plausible, since it
// tells the moment of exposure, and a frame that is merely written late keeps its time. One from
// the future, from before the previous frame or from long ago shows a step, and so does lateness
// that is there from the start or does not pass. The frame is then placed by its arrival, less the
// usual delay.
class CameraClock {
 public:
  explicit CameraClock(double offset_s = 0) : offset_s_(offset_s) {}

  PlacedTime place(UnixTime stamp, UnixTime arrival, double speed = 1);
  [[nodiscard]] double offset_s() const { return offset_s_; }

 private:
  double offset_s_;
  double delay_s_ = 0;
  std::optional<UnixTime> previous_;
  UnixTime last_punctual_ = 0;
};

}  // namespace fulmar
