#include "fulmar/imaging/background.h"

#include <algorithm>
#include <bit>
#include <opencv2/imgproc.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/levels.h"

namespace fulmar {
namespace {

constexpr int kLargestObjectCells = 41;
constexpr int kTroughCells = 21;
constexpr double kShallowShare = 0.1;

// The light with every object-sized blot filled in from around it.
cv::Mat_<Level> smooth_light(const cv::Mat_<Level>& cells, bool bright_objects) {
  cv::Mat_<Level> smooth;
  cv::morphologyEx(cells, smooth, bright_objects ? cv::MORPH_OPEN : cv::MORPH_CLOSE,
                   cv::Mat::ones(kLargestObjectCells, kLargestObjectCells, CV_8U));
  return smooth;
}

// The frame is continued outwards first. Otherwise a black margin, and the fall of the light
// towards it, would be filled in as a blot is, and then stand out as one vast object.
cv::Mat_<Level> light_in_one_frame(const cv::Mat_<Level>& cells, bool bright_objects) {
  constexpr int kReach = kLargestObjectCells / 2;
  const bool could_be_all_object = std::min(cells.rows, cells.cols) <= kLargestObjectCells;
  const int margin = could_be_all_object ? 0 : kReach;
  cv::Mat_<Level> continued;
  cv::copyMakeBorder(cells, continued, margin, margin, margin, margin, cv::BORDER_REPLICATE);
  cv::blur(continued, continued, {3, 3});
  cv::Mat_<Level> light =
      smooth_light(continued, bright_objects)({{margin, margin}, cells.size()}).clone();
  if (bright_objects || could_be_all_object) return light;
  // A trough that is both wide and shallow, as between two lamps, is the light's own. The median
  // of a wide window follows that, and passes over objects of under half its area.
  cv::Mat_<std::uint8_t> kept;  // In 200ths.
  cv::divide(cells, cv::max(light, 1), kept, 200, CV_8U);
  cv::medianBlur(kept, kept, kTroughCells);
  cv::multiply(light, cv::max(kept, 200 * (1 - kShallowShare)), light, 1.0 / 200, light.type());
  return light;
}

// An object that moves less than its own length in all the keyframes hides some pixels in every
// one, as dirt does. Unlike dirt, it has a wide fringe of pixels that it hides in most but not all.
// There the smooth light stands in for what was never seen.
void lift_creeping_objects(const Window& window, const cv::Mat_<Level>& median,
                           const cv::Mat_<Level>& smooth, cv::Mat_<Level>& clear_cells,
                           cv::Mat_<Level>& levels) {
  const double side = window.rule.bright_objects ? 1 : -1;
  const auto is_hidden = [&](Level level, Level light, double share) {
    const double depth = side * (level - light);
    return depth > share * light && depth > window.rule.tolerance.at(light);
  };
  Mask mostly_hidden;
  for (int y = 0; y < median.rows; ++y) {
    for (int x = 0; x < median.cols; ++x) {
      if (is_hidden(median(y, x), smooth(y, x), 0.12)) add_pixel(mostly_hidden, x, y);
    }
  }
  for (const Mask& blot : connected_regions(mostly_hidden, {.min_area_px = 3})) {
    std::int64_t fringe = 0;
    for (const auto [y, begin, end] : blot) {
      for (int x = begin; x < end; ++x)
        fringe += is_hidden(clear_cells(y, x), smooth(y, x), 0.04) ? 0 : 1;
    }
    if (fringe < 2 || fringe < area(blot) / 6 || fringe == area(blot)) continue;
    const cv::Rect cells = widened(bounds(blot), 1) & cv::Rect({}, smooth.size());
    smooth(cells).copyTo(clear_cells(cells));
    for (int y = cells.y * kCellPx; y < std::min(cells.br().y * kCellPx, levels.rows); ++y) {
      for (int x = cells.x * kCellPx; x < std::min(cells.br().x * kCellPx, levels.cols); ++x) {
        const Level light = std::max<Level>(smooth(y / kCellPx, x / kCellPx), 1);
        if (is_hidden(levels(y, x), light, 0)) levels(y, x) = light;
      }
    }
  }
}

// Takes saturated cells out of `usable`, and returns the number at which the camera saturates.
std::optional<int> remove_saturated(Window window, cv::Mat_<std::uint8_t>& usable) {
  window.rule.gains.fill(1);
  window.rule.tolerance = {};
  const cv::Mat_<Level> peaks = without_specks(temporal_median(window, &Keyframe::cell_peaks));
  double highest = 0;
  cv::minMaxLoc(peaks, nullptr, &highest);
  highest += 1;  // A gain of 1 rounds down by one.
  // A 16-bit file may hold a 10-bit or 12-bit camera, at either end of its bits.
  const bool deep = CV_MAT_DEPTH(window.keyframes.front()->frame_type) == CV_16U;
  const double full =
      deep ? std::max(std::bit_ceil(static_cast<unsigned>(highest) + 1), 1024U) : 256;
  if (highest < full - full / 256) return std::nullopt;
  cv::Mat_<std::uint8_t> saturated = peaks >= highest - 1;
  cv::morphologyEx(saturated, saturated, cv::MORPH_OPEN, cv::Mat::ones(3, 3, CV_8U));
  // A field that is mostly white is meant to be so, and dark objects show on it.
  if (cv::countNonZero(saturated) > cv::countNonZero(usable) / 2) return std::nullopt;
  usable &= ~saturated;
  return static_cast<int>(highest);
}

}  // namespace

Background make_background(const Keyframes& keyframes, bool bright_objects) {
  const Window window = make_window(keyframes, bright_objects);
  const Keyframe& first = *window.keyframes.front();
  Background background{first.frame_size, first.frame_type, bright_objects};
  const cv::Mat_<Level> median = temporal_median(window, &Keyframe::cell_levels);
  cv::Mat_<Level> smooth = without_specks(median);
  smooth = window.keyframes.size() == 1 ? light_in_one_frame(smooth, bright_objects)
                                        : smooth_light(smooth, bright_objects);
  cv::Mat_<Level> clear_cells = smooth;
  if (window.keyframes.size() > 1) {
    background.levels = combine(window, &Keyframe::levels, smooth, kCellPx);
    clear_cells = combine(window, &Keyframe::cell_levels, smooth, 1);
    lift_creeping_objects(window, median, smooth, clear_cells, background.levels);
  } else {
    cv::Mat_<Level> enlarged;
    cv::resize(smooth, enlarged, {}, kCellPx, kCellPx);
    background.levels = cv::max(enlarged({{}, first.levels.size()}), 1);
  }

  cv::Mat_<std::uint8_t> usable(smooth.size(), 255);
  if (!bright_objects) usable = lit_cells(clear_cells);
  background.saturation = remove_saturated(window, usable);
  background.usable = UsableArea(first.region, usable);
  background.usable.blank_unusable(background.levels);

  for (Probe probe : spread_probes(first.region)) {
    probe.reference = background.levels(probe.at - first.region.tl());
    if (probe.reference > 0) background.probes.push_back(probe);
  }
  std::ranges::stable_sort(background.probes, {}, &Probe::reference);
  if (background.probes.empty()) return background;
  background.level = background.probes[background.probes.size() / 2].reference;
  if (window.keyframes.size() > 1) background.noise = window.light.noise.at(background.level);
  return background;
}

std::shared_ptr<const Background> LiveBackground::next(const cv::Mat& frame) {
  const std::int64_t position = position_++;
  const bool warming_up = position < kKeyframeSpacing &&
                          (position < 3 || std::has_single_bit(static_cast<unsigned>(position)));
  if (background_ && position % kKeyframeSpacing != 0 && !warming_up) return background_;
  keyframes_.push_back(std::make_shared<Keyframe>(frame, region_));
  positions_.push_back(position);
  if (keyframes_.size() > kKeyframeCount) {
    // The early extras go first, then the oldest.
    const auto extra =
        std::ranges::find_if(positions_, [](auto at) { return at % kKeyframeSpacing; });
    const auto index = extra == positions_.end() ? 0 : extra - positions_.begin();
    positions_.erase(positions_.begin() + index);
    keyframes_.erase(keyframes_.begin() + index);
  }
  background_ = std::make_shared<Background>(make_background(keyframes_, bright_objects_));
  return background_;
}

}  // namespace fulmar
