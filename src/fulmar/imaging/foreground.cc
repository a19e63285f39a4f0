#include "fulmar/imaging/foreground.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/levels.h"

namespace fulmar {
namespace {

constexpr int kSurePixels = 12;  // So many pixels above the threshold are never noise.
constexpr int kShakePx = 2;
constexpr int kSkirtPx = 4;

// Everything above the patch's threshold that connects to the region.
Mask regrow(const ContrastPatch& patch, const Mask& region) {
  Mask grown;
  for (const Mask& part :
       connected_regions(mask_from_image(patch.contrast > patch.threshold, patch.origin))) {
    if (overlap(part, region) > 0) grown.insert(grown.end(), part.begin(), part.end());
  }
  std::ranges::sort(grown);
  return grown;
}

}  // namespace

Foreground::Foreground(const cv::Mat& frame, const Background& background, const LightFit& light,
                       const SegmentOptions& options, double most_px)
    : frame_(frame),
      background_(background),
      options_(options),
      area_(background.usable.region()),
      light_(light),
      rule_{light.gain, light.deviations(options.noise_deviations), background.bright_objects},
      row_levels_(area_.width) {
  rule_.margin.share = options.min_contrast / 2;
  const bool may_clip = background.saturation && !rule_.bright_objects;
  std::vector<int> edges(area_.width + 1);
  for (int y = area_.y; y < area_.br().y && std::ssize(contrast_) <= most_px; ++y) {
    row_starts_.push_back(mask_.size());
    const std::size_t count = find_runs(pixel_span(frame, y, area_.x, area_.width),
                                        background.levels[y - area_.y], rule_, edges.data());
    for (std::size_t edge = 0; edge < count; edge += 2) {
      const PixelRun run{y, area_.x + edges[edge], area_.x + edges[edge + 1]};
      may_clip ? add_unclipped(run) : add_run(run);
    }
  }
  row_starts_.push_back(mask_.size());
}

void Foreground::add_run(const PixelRun& run) {
  mask_.push_back(run);
  run_starts_.push_back(contrast_.size());
  contrast_.resize(contrast_.size() + run.end - run.begin);
  float* contrast = &contrast_[run_starts_.back()];
  read_contrast(run, contrast);
  run_peaks_.push_back(excess_over(contrast, run.end - run.begin, INFINITY).highest);
}

// A clipped pixel is darker than a bright flash predicts, and yet no object.
void Foreground::add_unclipped(const PixelRun& run) {
  int begin = run.begin;
  for (int x = run.begin; x <= run.end; ++x) {
    if (x < run.end && brightest_channel_at(frame_, {x, run.y}) < *background_.saturation) continue;
    if (x > begin) add_run({run.y, begin, x});
    begin = x + 1;
  }
}

void Foreground::read_contrast(const PixelRun& run, float* contrast) {
  const int length = run.end - run.begin;
  to_levels(pixel_span(frame_, run.y, run.begin, length), row_levels_.data());
  to_contrast(row_levels_.data(), &clear({run.begin, run.y}), length, rule_, contrast);
}

std::size_t Foreground::index_of(const PixelRun& run) const {
  std::size_t index = row_starts_[run.y - area_.y];
  // Halving without a branch: which way it goes cannot be predicted.
  for (std::size_t count = row_starts_[run.y - area_.y + 1] - index; count > 1;
       count -= count / 2) {
    index += mask_[index + count / 2].begin <= run.begin ? count / 2 : 0;
  }
  return index;
}

std::span<const float> Foreground::contrast_of(const PixelRun& run) const {
  return {&contrast_[run_starts_[index_of(run)]], static_cast<std::size_t>(run.end - run.begin)};
}

const Level& Foreground::clear(cv::Point at) const { return background_.levels(at - area_.tl()); }

float Foreground::peak(const Mask& region) const {
  float peak = 0;
  for (const PixelRun& run : region) peak = std::max(peak, run_peaks_[index_of(run)]);
  return peak;
}

bool Foreground::stands_out(cv::Point at, double deviations) const {
  const double side = rule_.bright_objects ? 1 : -1;
  const double level = level_at(frame_, at);
  const double expected = rule_.gain * clear(at);
  if (side * (level - expected) <
      std::max(deviations * light_.noise.at(expected), options_.min_contrast * expected)) {
    return false;
  }
  double nearest = expected;
  const cv::Rect around = widened({at, cv::Size(1, 1)}, kShakePx) & area_;
  for (int y = around.y; y < around.br().y; ++y) {
    for (const Level near : std::span(&clear({around.x, y}), around.width)) {
      if (near > 0 && side * rule_.gain * near > side * nearest) nearest = rule_.gain * near;
    }
  }
  // In a dark field dirt glows with each flash, whose strength the field does not show.
  const double glow = rule_.bright_objects ? nearest - rule_.gain * background_.level : 0;
  return side * (level - nearest) >= std::max(rule_.margin.at(nearest), 0.3 * glow);
}

bool Foreground::is_object(const Mask& region) const {
  const double deviations = (area(region) >= kSurePixels ? 1 : 2) * options_.noise_deviations;
  // From the middle row on, where an object is strongest.
  for (std::size_t index = 0; index < region.size(); ++index) {
    const PixelRun& run = region[(index + region.size() / 2) % region.size()];
    const auto contrast = contrast_of(run);
    const auto strongest = static_cast<int>(std::ranges::max_element(contrast) - contrast.begin());
    if (stands_out({run.begin + strongest, run.y}, deviations)) return true;
  }
  return false;
}

ContrastPatch Foreground::blank_patch(cv::Rect window) {
  window = widened(window, 1);
  patch_values_.assign(window.area(), 0);
  return {cv::Mat_<float>(window.height, window.width, patch_values_.data()), window.tl()};
}

std::vector<Outline> Foreground::outlines(const Mask& region) {
  const PixelRun& middle = region[region.size() / 2];
  const double level = rule_.gain * clear({(middle.begin + middle.end) / 2, middle.y});
  const double unit = rule_.bright_objects ? 1 : level;
  const auto threshold = static_cast<float>(rule_.margin.at(level) / unit);
  const float strength = peak(region) / threshold;
  // What lies under the threshold matters to a weak object, and most to a small one.
  const bool needs_skirt = strength < (area(region) < 600 ? 12 : 4);
  ContrastPatch patch = needs_skirt ? read_patch(region) : paint_patch(region);
  patch.threshold = threshold;
  std::vector<Outline> outlines;
  if (strength >= 4) {
    outlines = trace_outlines(patch, region);
  } else {
    // Its half-contrast edge is near the threshold or under it. Smoothing lets that go lower.
    constexpr float kNoiseLeft = 0.4F;
    patch.threshold *= kNoiseLeft;
    if (patch.threshold < options_.noise_deviations * light_.noise.at(level) / unit) {
      cv::Mat inside = patch.contrast(widened({{}, patch.contrast.size()}, -1));
      cv::GaussianBlur(inside, inside, {3, 3}, 0);
    }
    if (const Mask grown = regrow(patch, region); !grown.empty())
      outlines = trace_outlines(patch, grown);
  }
  for (Outline& outline : outlines) {
    if (rule_.bright_objects) outline.contrast /= outline.contrast + level;
  }
  return outlines;
}

ContrastPatch Foreground::paint_patch(const Mask& region) {
  ContrastPatch patch = blank_patch(bounds(region));
  patch.has_skirt = false;
  for (const PixelRun& run : region) {
    std::ranges::copy(contrast_of(run),
                      &patch.contrast(cv::Point(run.begin, run.y) - patch.origin));
  }
  return patch;
}

ContrastPatch Foreground::read_patch(const Mask& region) {
  const cv::Rect window = widened(bounds(region), kSkirtPx) & area_;
  ContrastPatch patch = blank_patch(window);
  for (int y = window.y; y < window.br().y; ++y) {
    float* row = &patch.contrast(cv::Point(window.x, y) - patch.origin);
    read_contrast({y, window.x, window.br().x}, row);
    // Neighbours are blanked out. A run of a pixel or two may be this object's own ragged edge.
    const auto first = mask_.begin() + row_starts_[y - area_.y];
    const auto last = mask_.begin() + row_starts_[y - area_.y + 1];
    for (auto run = std::ranges::upper_bound(first, last, window.x, {}, &PixelRun::end);
         run != last && run->begin < window.br().x; ++run) {
      if (run->end - run->begin < 3 || std::ranges::binary_search(region, *run)) continue;
      std::fill(row + std::max(run->begin - window.x, 0),
                row + std::min(run->end - window.x, window.width), 0);
    }
  }
  return patch;
}

}  // namespace fulmar
