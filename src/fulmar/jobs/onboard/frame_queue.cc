#include "fulmar/jobs/onboard/frame_queue.h"

namespace fulmar {

std::optional<ArrivedFrame> FrameQueue::push(ArrivedFrame frame) {
  const std::scoped_lock lock(mutex_);
  if (!frame.arrival_s) ++limit_;
  frames_.push_back(std::move(frame));
  changed_.notify_one();
  if (frames_.size() <= limit_) return std::nullopt;
  ArrivedFrame shed = std::move(frames_.front());
  frames_.pop_front();
  frames_.front().weight += shed.weight;
  return shed;
}

std::optional<ArrivedFrame> FrameQueue::pop() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !frames_.empty(); });
  if (closed_) return std::nullopt;
  ArrivedFrame frame = std::move(frames_.front());
  frames_.pop_front();
  limit_ = std::min(limit_, frames_.size() + capacity_);
  return frame;
}

void FrameQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace fulmar
