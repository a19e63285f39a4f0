#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "fulmar/formats/frames/frame_list.h"
#include "fulmar/imaging/background.h"

namespace fulmar {

// A value made by the first thread that needs it, while the others wait.
template <class T>
class Lazy {
 public:
  explicit Lazy(std::function<T()> make) : make_(std::move(make)) {}

  const T& get() {
    const std::scoped_lock lock(mutex_);
    if (make_) {
      value_ = make_();
      make_ = nullptr;  // Lets go of what it was made from.
    }
    return value_;
  }

 private:
  std::mutex mutex_;
  std::function<T()> make_;
  T value_;
};

// Empty if none of its keyframes can be read.
using LazyBackground = std::shared_ptr<Lazy<std::optional<Background>>>;

// The backgrounds of one take, asked for in order by one thread and made by any.
class TakeBackgrounds {
 public:
  // Without `bright_objects`, the frames decide it.
  TakeBackgrounds(FrameList& frames, Take take, cv::Rect region,
                  std::optional<bool> bright_objects);

  [[nodiscard]] bool bright_objects() const { return bright_objects_; }
  [[nodiscard]] LazyBackground at(std::int64_t index);

 private:
  using LazyKeyframe = std::shared_ptr<Lazy<std::shared_ptr<const Keyframe>>>;

  [[nodiscard]] std::vector<LazyKeyframe> window_at(std::int64_t index);
  [[nodiscard]] bool find_bright_objects();

  FrameList& frames_;
  Take take_;
  cv::Rect region_;
  std::map<std::int64_t, LazyKeyframe> keyframes_;
  std::map<std::int64_t, LazyBackground> backgrounds_;  // By their first keyframe.
  bool bright_objects_;
};

// The keyframes of the frame at `index`, as indexes into the same list.
[[nodiscard]] std::vector<std::int64_t> keyframes_in_take(Take take, std::int64_t index);

}  // namespace fulmar
