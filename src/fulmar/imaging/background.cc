#include "fulmar/imaging/background.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"
#include "fulmar/imaging/levels.h"

namespace fulmar {
namespace {

constexpr double kToleranceDeviations = 4.5;
constexpr int kLargestObjectCells = 41;

// Keyframes that belong together, with their flicker and noise.
struct Window {
  Keyframes keyframes;
  CombineRule rule;
  LightFit light;
};

Keyframes of_commonest_shape(Keyframes keyframes) {
  const auto alike = [](const auto& one) {
    return [one](const auto& other) {
      return one->frame_size == other->frame_size && one->frame_type == other->frame_type;
    };
  };
  const auto commonest = *std::ranges::max_element(
      keyframes, {}, [&](const auto& one) { return std::ranges::count_if(keyframes, alike(one)); });
  std::erase_if(keyframes, std::not_fn(alike(commonest)));
  return keyframes;
}

Window make_window(const Keyframes& candidates, bool bright_objects) {
  Keyframes keyframes = of_commonest_shape(candidates);
  std::vector<Probe> probes = spread_probes({{}, keyframes.front()->levels.size()});
  std::vector<std::pair<double, std::size_t>> by_brightness;
  for (const auto& keyframe : keyframes) {
    by_brightness.emplace_back(cv::mean(keyframe->cell_levels)[0], by_brightness.size());
  }
  std::ranges::sort(by_brightness);
  const auto typical = keyframes[by_brightness[by_brightness.size() / 2].second];
  for (Probe& probe : probes) probe.reference = typical->levels(probe.at);
  std::ranges::stable_sort(probes, {}, &Probe::reference);

  Window window;
  std::vector<double> gains;
  std::vector<LightFit> fits;
  std::vector<float> seen(probes.size());
  for (const auto& keyframe : keyframes) {
    std::ranges::transform(probes, seen.begin(),
                           [&](const Probe& probe) { return keyframe->levels(probe.at); });
    const LightFit fit = fit_light(probes, seen, levels_per_step(keyframe->frame_type));
    if (fit.gain < 0.6 || fit.gain > 1.6) continue;
    window.keyframes.push_back(keyframe);
    gains.push_back(fit.gain);
    fits.push_back(fit);
  }
  std::ranges::sort(fits, {}, [](const LightFit& fit) { return fit.noise.floor; });
  window.light = fits[fits.size() / 2];
  // Each fit compared two noisy frames.
  window.light.noise = window.light.deviations(1 / std::numbers::sqrt2);
  window.rule = {.tolerance = window.light.deviations(kToleranceDeviations),
                 .bright_objects = bright_objects};
  for (std::size_t key = 0; key < kKeyframeCount; ++key) {
    window.rule.gains[key] = std::ranges::min(gains) / gains[key % gains.size()];
  }
  return window;
}

// `smooth` has one pixel for each `scale` x `scale` of the plane. Missing keyframes are repeats.
cv::Mat_<Level> combine(const Window& window, cv::Mat_<Level> Keyframe::* plane,
                        const cv::Mat_<Level>& smooth, int scale) {
  cv::Mat_<Level> combined(((*window.keyframes.front()).*plane).size());
  std::vector<Level> smooth_row(smooth.cols * scale);
  for (int y = 0; y < combined.rows; ++y) {
    for (int x = 0; y % scale == 0 && x < smooth.cols; ++x) {
      std::fill_n(&smooth_row[x * scale], scale, smooth(y / scale, x));
    }
    std::array<const Level*, kKeyframeCount> rows{};
    for (std::size_t key = 0; key < kKeyframeCount; ++key) {
      rows[key] = ((*window.keyframes[key % window.keyframes.size()]).*plane)[y];
    }
    combine_keyframes(rows, smooth_row.data(), combined.cols, window.rule, combined[y]);
  }
  return combined;
}

// The keyframes' median, cell by cell, with specks taken out.
cv::Mat_<Level> median_cells(const Window& window, cv::Mat_<Level> Keyframe::* plane) {
  const cv::Size cells = window.keyframes.front()->cell_levels.size();
  const cv::Mat_<Level> no_pull(cells, window.rule.bright_objects ? UINT16_MAX : 0);
  cv::Mat_<Level> median;
  cv::medianBlur(combine(window, plane, no_pull, 1), median, 3);
  return median;
}

// The light with every object-sized blot filled in from around it.
cv::Mat_<Level> smooth_light(const cv::Mat_<Level>& cells, bool bright_objects) {
  cv::Mat_<Level> smooth;
  cv::morphologyEx(cells, smooth, bright_objects ? cv::MORPH_OPEN : cv::MORPH_CLOSE,
                   cv::Mat::ones(kLargestObjectCells, kLargestObjectCells, CV_8U));
  return smooth;
}

// Takes saturated cells out of `usable`, and returns the number at which the camera saturates.
std::optional<int> remove_saturated(Window window, cv::Mat_<std::uint8_t>& usable) {
  window.rule.gains.fill(1);
  window.rule.tolerance = {};
  const cv::Mat_<Level> peaks = median_cells(window, &Keyframe::cell_peaks);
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

std::vector<std::int64_t> keyframe_positions(std::int64_t position, std::int64_t frame_count) {
  constexpr std::int64_t kSteps = kKeyframeCount - 1;
  const std::int64_t first = std::max<std::int64_t>(position / kKeyframeSpacing - kSteps, 0);
  const std::int64_t span = std::min(kSteps * kKeyframeSpacing, frame_count - 1);
  std::vector<std::int64_t> positions;
  for (std::int64_t step = 0; step <= kSteps; ++step) {
    const std::int64_t next = first * kKeyframeSpacing + (step * span + kSteps / 2) / kSteps;
    if (positions.empty() || next != positions.back()) positions.push_back(next);
  }
  return positions;
}

Keyframe::Keyframe(const cv::Mat& frame, cv::Rect wanted)
    : frame_size(frame.size()),
      frame_type(frame.type()),
      region(wanted.empty() ? cv::Rect({}, frame_size) : wanted) {
  if ((region & cv::Rect({}, frame_size)) != region) {
    throw Error("the region {},{},{},{} does not lie within a frame of {} x {} pixels", region.x,
                region.y, region.width, region.height, frame.cols, frame.rows);
  }
  const cv::Mat pixels = frame(region);
  const cv::Size cells((region.width - 1) / kCellPx + 1, (region.height - 1) / kCellPx + 1);
  to_levels(pixels, levels);
  cell_levels.create(cells);
  cell_peaks.create(cells);
  for (int y = 0; y < cells.height; ++y) {
    for (int x = 0; x < cells.width; ++x) {
      const cv::Point centre(std::min(x * kCellPx + kCellPx / 2, region.width - 1),
                             std::min(y * kCellPx + kCellPx / 2, region.height - 1));
      cell_levels(y, x) = levels(centre);
      cell_peaks(y, x) = brightest_channel_at(pixels, centre);
    }
  }
}

Background make_background(const Keyframes& keyframes, bool bright_objects) {
  const Window window = make_window(keyframes, bright_objects);
  const Keyframe& first = *window.keyframes.front();
  Background background{first.frame_size, first.frame_type, bright_objects};
  const cv::Mat_<Level> cells = median_cells(window, &Keyframe::cell_levels);
  const cv::Mat_<Level> smooth = smooth_light(cells, bright_objects);
  if (window.keyframes.size() > 1) {
    background.levels = combine(window, &Keyframe::levels, smooth, kCellPx);
  } else {
    cv::Mat_<Level> calm;
    cv::blur(cells, calm, {3, 3});
    cv::resize(smooth_light(calm, bright_objects), calm, {}, kCellPx, kCellPx);
    background.levels = cv::max(calm({{}, first.levels.size()}), 1);
  }

  cv::Mat_<std::uint8_t> usable(cells.size(), 255);
  if (!bright_objects) {
    // From the clear keyframes, so that a slow dark animal is not taken for the housing.
    const bool still = window.keyframes.size() == 1;
    usable = lit_cells(still ? smooth : combine(window, &Keyframe::cell_levels, smooth, 1));
  }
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

Polarity find_polarity(const Keyframes& keyframes) {
  const Window window = make_window(keyframes, false);
  const Keyframe& first = *window.keyframes.front();
  const cv::Mat_<Level> cells = median_cells(window, &Keyframe::cell_levels);
  cv::Mat_<Level> light;
  cv::medianBlur(cells, light, 5);
  const cv::Mat_<Level> median = window.keyframes.size() > 2
                                     ? combine(window, &Keyframe::levels, light * 0, kCellPx)
                                     : cv::Mat();
  const double level = cv::mean(cells)[0];
  const double step = levels_per_step(first.frame_type);

  // Adds up what stands out of each keyframe, on either side.
  double darker = 0;
  double brighter = 0;
  for (std::size_t key = 0; key < window.keyframes.size(); ++key) {
    const cv::Mat_<Level>& levels = window.keyframes[key]->levels;
    for (int y = 0; y < levels.rows; y += 3) {
      for (int x = 0; x < levels.cols; x += 3) {
        const double usual = median.empty() ? light(y / kCellPx, x / kCellPx) : median(y, x);
        const double excess = levels(y, x) * window.rule.gains[key] - usual;
        if (std::abs(excess) < 7 * window.light.noise.floor) continue;
        const double beyond = std::abs(excess) - 7 * window.light.noise.at(usual) - 0.03 * usual;
        // What the median itself covers stands out the wrong way, but is near the smooth light.
        const double from_light = excess + usual - light(y / kCellPx, x / kCellPx);
        if (beyond > 0 && from_light / excess > 0.5) (excess > 0 ? brighter : darker) += beyond;
      }
    }
  }
  if (std::max(darker, brighter) > 100 * std::max(window.light.noise.floor, step)) {
    return {.bright_objects = brighter > darker, .from_objects = true};
  }
  return {level < 40 * window.light.noise.at(level) && level < 50 * kLevelsPer8BitStep};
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
