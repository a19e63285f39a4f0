#include "fulmar/imaging/keyframes.h"

#include <algorithm>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"
#include "fulmar/imaging/levels.h"

namespace fulmar {
namespace {

constexpr double kToleranceDeviations = 4.5;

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

cv::Mat_<Level> temporal_median(const Window& window, cv::Mat_<Level> Keyframe::* plane) {
  const cv::Size cells = window.keyframes.front()->cell_levels.size();
  const cv::Mat_<Level> no_pull(cells, window.rule.bright_objects ? UINT16_MAX : 0);
  return combine(window, plane, no_pull, 1);
}

cv::Mat_<Level> without_specks(const cv::Mat_<Level>& cells) {
  cv::Mat_<Level> calm;
  cv::medianBlur(cells, calm, 3);
  return calm;
}

Polarity find_polarity(const Keyframes& keyframes) {
  const Window window = make_window(keyframes, false);
  const Keyframe& first = *window.keyframes.front();
  const cv::Mat_<Level> cells = without_specks(temporal_median(window, &Keyframe::cell_levels));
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

}  // namespace fulmar
