#pragma once

#include <thread>

#include "fulmar/jobs/onboard/folder_watch.h"
#include "fulmar/jobs/onboard/genicam.h"

namespace fulmar {

// A GenICam camera, read on a thread of its own and opened again whenever it is lost. Its frames
// are named for their time, as files in `folder`.
class LiveCamera : public LiveSource {
 public:
  // Throws Error if this build has no Aravis.
  LiveCamera(GenicamOptions options, Path folder);

  [[nodiscard]] std::vector<ArrivedFrame> poll() override;

 private:
  void take(const GenicamImage& image);

  Path folder_;
  std::mutex mutex_;
  std::vector<ArrivedFrame> frames_;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace fulmar
