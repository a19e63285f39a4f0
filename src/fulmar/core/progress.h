#pragma once

#include <atomic>
#include <string_view>

#include "fulmar/core/error.h"

namespace fulmar {

// How a job talks to whoever started it. This base class is silent. Any thread may call it.
class Progress {
 public:
  virtual ~Progress() = default;

  // `total` is 0 when it is not known. Cheap enough to call for every item.
  virtual void update(std::string_view /*stage*/, double /*done*/, double /*total*/) {}
  virtual void note(std::string_view /*message*/) {}
  virtual void warn(std::string_view /*message*/) {}

  // Safe in a signal handler.
  void cancel() { cancelled_ = true; }
  [[nodiscard]] bool cancelled() const { return cancelled_; }
  void throw_if_cancelled() const {
    if (cancelled_) throw Cancelled();
  }

 private:
  std::atomic<bool> cancelled_ = false;
};

}  // namespace fulmar
