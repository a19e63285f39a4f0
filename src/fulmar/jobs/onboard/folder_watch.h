#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include "fulmar/jobs/onboard/frame_queue.h"

namespace fulmar {

// Where frames come from. No call waits.
class LiveSource {
 public:
  virtual ~LiveSource() = default;
  // The frames since the last call. Throws Error when the source is out of reach; a later call
  // tries again.
  [[nodiscard]] virtual std::vector<ArrivedFrame> poll() = 0;

  using IsRecorded = std::function<bool(const std::string& name)>;
  // The frames from before the start that nobody is still writing, in natural order.
  [[nodiscard]] virtual std::vector<ArrivedFrame> backlog(const IsRecorded& /*is_recorded*/) {
    return {};
  }
};

// The frames that another program puts in a folder. A file counts when its writer has closed it or
// renamed it into the folder, so a half-written one is never offered.
class FolderWatch : public LiveSource {
 public:
  explicit FolderWatch(Path folder);
  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;
  ~FolderWatch() override;

  [[nodiscard]] std::vector<ArrivedFrame> backlog(const IsRecorded& is_recorded) override;
  [[nodiscard]] std::vector<ArrivedFrame> poll() override;

 private:
  void watch();
  [[nodiscard]] std::optional<ArrivedFrame> describe(const std::string& name) const;
  [[nodiscard]] bool is_news(const ArrivedFrame& frame);

  Path folder_;
  int events_;
  int watch_ = -1;
  std::deque<std::tuple<std::string, UnixTime, std::uintmax_t>> recent_;
};

}  // namespace fulmar
