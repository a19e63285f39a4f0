#pragma once

namespace fulmar {

// Tells systemd that the service has not hung, as sd_notify(3) describes. Without a watchdog in the
// unit it does nothing.
class SystemdWatchdog {
 public:
  // Cheap enough to call at every turn.
  void reassure();

 private:
  double next_s_ = 0;
};

}  // namespace fulmar
