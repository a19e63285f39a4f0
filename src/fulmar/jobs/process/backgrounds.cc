#include "fulmar/jobs/process/backgrounds.h"

namespace fulmar {
namespace {

Keyframes readable(const auto& window) {
  Keyframes keyframes;
  for (const auto& lazy : window) {
    if (const auto& keyframe = lazy->get()) keyframes.push_back(keyframe);
  }
  return keyframes;
}

}  // namespace

std::vector<std::int64_t> keyframes_in_take(Take take, std::int64_t index) {
  auto indexes = keyframe_positions(index - take.begin, take.end - take.begin);
  for (std::int64_t& position : indexes) position += take.begin;
  return indexes;
}

TakeBackgrounds::TakeBackgrounds(FrameList& frames, Take take, cv::Rect region,
                                 std::optional<bool> bright_objects)
    : frames_(frames),
      take_(take),
      region_(region),
      bright_objects_(bright_objects ? *bright_objects : find_bright_objects()) {}

bool TakeBackgrounds::find_bright_objects() {
  // The start may be blank or unlit. Any stretch with a bright field outvotes a black one.
  bool dark_field = true;
  for (const std::int64_t index : {take_.begin, (take_.begin + take_.end) / 2, take_.end - 1}) {
    const Keyframes keyframes = readable(window_at(index));
    if (keyframes.empty()) continue;
    const Polarity polarity = find_polarity(keyframes);
    if (polarity.from_objects) return polarity.bright_objects;
    dark_field &= polarity.bright_objects;
  }
  return dark_field;
}

std::vector<TakeBackgrounds::LazyKeyframe> TakeBackgrounds::window_at(std::int64_t index) {
  const auto indexes = keyframes_in_take(take_, index);
  std::erase_if(keyframes_,
                [&](const auto& held) { return std::ranges::count(indexes, held.first) == 0; });
  std::vector<LazyKeyframe> window;
  for (const std::int64_t key : indexes) {
    LazyKeyframe& lazy = keyframes_[key];
    if (!lazy) {
      lazy = std::make_shared<LazyKeyframe::element_type>(
          [&frames = frames_, key, region = region_]() -> std::shared_ptr<const Keyframe> {
            try {
              thread_local cv::Mat frame;
              frames.read(key, frame);
              return std::make_shared<Keyframe>(frame, region);
            } catch (const Error&) {
              return nullptr;  // Its turn as a frame will report it.
            }
          });
      if (frames_.frames()[key].page >= 0) lazy->get();  // Only this thread may read a reel.
    }
    window.push_back(lazy);
  }
  return window;
}

LazyBackground TakeBackgrounds::at(std::int64_t index) {
  const std::int64_t first = keyframes_in_take(take_, index).front();
  backgrounds_.erase(backgrounds_.begin(), backgrounds_.lower_bound(first - kKeyframeSpacing));
  LazyBackground& lazy = backgrounds_[first];
  if (!lazy) {
    lazy = std::make_shared<LazyBackground::element_type>(
        [window = window_at(index), bright = bright_objects_]() -> std::optional<Background> {
          const Keyframes keyframes = readable(window);
          if (keyframes.empty()) return std::nullopt;
          return make_background(keyframes, bright);
        });
  }
  return lazy;
}

}  // namespace fulmar
