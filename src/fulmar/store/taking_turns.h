#pragma once

#include "fulmar/core/progress.h"

namespace fulmar {

// A dataset has one writer at a time. While this exists, the datasets that its thread opens wait
// for their turn however long that takes, say so to `progress`, and stop if it is cancelled.
// Others give up after a minute.
class PatientTurns {
 public:
  explicit PatientTurns(Progress& progress);
  PatientTurns(const PatientTurns&) = delete;
  PatientTurns& operator=(const PatientTurns&) = delete;
  ~PatientTurns();

  // Of the innermost one on this thread, or null.
  [[nodiscard]] static Progress* listener();

 private:
  Progress* outer_;
};

// SQLite's busy handler, given a `listener`. It pauses, and returns whether to try again.
int wait_for_turn(void* listener, int attempts);

}  // namespace fulmar
