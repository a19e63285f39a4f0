#include "fulmar/imaging/segment.h"

#include <fmt/format.h>

#include <algorithm>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/fragments.h"
#include "fulmar/imaging/levels.h"
#include "fulmar/imaging/outline.h"

namespace fulmar {
namespace {

constexpr int kPatchMarginPx = 4;
constexpr int kSurePixels = 12;  // So many pixels above the threshold are never noise.

void reject(SegmentReport& report, std::string status, std::string reason) {
  report.status = std::move(status);
  report.reason = std::move(reason);
}

std::string describe(cv::Size size, int type) {
  return fmt::format("{} x {} {}-bit {}", size.width, size.height, 8 * CV_ELEM_SIZE1(type),
                     CV_MAT_CN(type) == 3 ? "colour" : "grey");
}

// Measures the frame's brightness and noise, and rejects it if its background does not describe it.
LightFit judge_light(const cv::Mat& frame, const Background& background, SegmentReport& report) {
  const auto& probes = background.probes;
  const double step = levels_per_step(frame.type());
  std::vector<float> seen(probes.size());
  for (const Probe& probe : probes) __builtin_prefetch(frame.ptr(probe.at.y, probe.at.x));
  std::ranges::transform(probes, seen.begin(),
                         [&](const Probe& probe) { return level_at(frame, probe.at); });
  const LightFit light = fit_light(probes, seen, step);
  const double level = light.gain * background.level;
  const double noise = light.noise.at(level);
  report.brightness = level / step;
  report.noise = noise / step;
  if (probes.empty() || (!background.bright_objects && background.level < 8 * step)) {
    reject(report, "unlit", "no part of the frame is lit well enough to show objects");
    return light;
  }

  // Objects lie on one side of the background. Much on the other side means that the fit took
  // something else for the clear water.
  const double side = background.bright_objects ? -1 : 1;
  std::size_t on_wrong_side = 0;
  for (std::size_t index = 0; index < probes.size(); ++index) {
    const double expected = light.gain * probes[index].reference;
    on_wrong_side += side * (seen[index] - expected) > 0.15 * expected + 5 * noise ? 1 : 0;
  }
  const bool too_noisy =
      (background.noise > 0 && noise > 3 * background.noise && noise > 0.04 * level) ||
      (!background.bright_objects && noise > 0.15 * level);
  if (light.gain > 0.5 && light.gain < 2 && !too_noisy && on_wrong_side < probes.size() / 10) {
    return light;
  }
  for (std::size_t index = 0; index < probes.size(); ++index)
    seen[index] /= probes[index].reference;
  const double clear_gain = quantile(seen, 0.5 + side * 0.42);
  if (std::abs(clear_gain - 1) < 0.15) {
    reject(report, "overcrowded", "so much of it is covered that little clear water shows");
  } else {
    reject(
        report, "bad_lighting",
        fmt::format("its light is unlike that of the frames around it ({:.0f}% as bright), as in "
                    "air, in sunlight or when the lamp fails",
                    100 * light.gain));
  }
  return light;
}

// Stops early, with the rows so far, once more than `most_px` stand out.
Mask find_foreground(const cv::Mat& frame, const Background& background, const ForegroundRule& rule,
                     double most_px) {
  const cv::Rect region = background.usable.region();
  // A clipped pixel is darker than a bright flash predicts, and yet no object.
  const bool skip_clipped = background.saturation && !rule.bright_objects;
  std::vector<int> edges(region.width + 1);
  Mask foreground;
  double area_px = 0;
  for (int y = region.y; y < region.br().y && area_px <= most_px; ++y) {
    const std::size_t count = find_runs(pixel_span(frame, y, region.x, region.width),
                                        background.levels[y - region.y], rule, edges.data());
    for (std::size_t edge = 0; edge < count; edge += 2) {
      const PixelRun run{y, region.x + edges[edge], region.x + edges[edge + 1]};
      if (!skip_clipped) {
        foreground.push_back(run);
        area_px += run.end - run.begin;
        continue;
      }
      for (int x = run.begin; x < run.end; ++x) {
        if (brightest_channel_at(frame, {x, y}) >= *background.saturation) continue;
        add_pixel(foreground, x, y);
        ++area_px;
      }
    }
  }
  return foreground;
}

cv::Rect widened(cv::Rect box, int margin) {
  return box - cv::Point(margin, margin) + cv::Size(2 * margin, 2 * margin);
}

// One frame held against its background.
class Comparison {
 public:
  Comparison(const cv::Mat& frame, const Background& background, const LightFit& light,
             const SegmentOptions& options)
      : frame_(frame),
        background_(background),
        region_(background.usable.region()),
        light_(light),
        options_(options),
        rule_{light.gain, light.deviations(options.noise_deviations), background.bright_objects} {
    rule_.margin.share = options.min_contrast / 2;
  }

  [[nodiscard]] const ForegroundRule& rule() const { return rule_; }

  // Valid until the next call.
  const ContrastPatch& patch(cv::Rect window) {
    window &= region_;
    levels_.resize(window.width);
    contrast_.resize(std::max<std::size_t>(contrast_.size(), window.area()));
    patch_.contrast = cv::Mat_<float>(window.height, window.width, contrast_.data());
    patch_.origin = window.tl();
    for (int row = 0; row < window.height; ++row) {
      to_levels(pixel_span(frame_, window.y + row, window.x, window.width), levels_.data());
      to_contrast(levels_.data(), &clear(window.tl() + cv::Point(0, row)), window.width, rule_,
                  patch_.contrast[row]);
    }
    // The brightest of a few places, since any one may lie on dirt or outside the usable area.
    const cv::Point last = window.br() - cv::Point(1, 1);
    level_ =
        rule_.gain * std::max({clear(window.tl()), clear(last), clear((window.tl() + last) / 2),
                               clear({window.x, last.y}), clear({last.x, window.y}), Level{1}});
    const double unit = rule_.bright_objects ? 1 : level_;
    patch_.threshold = rule_.margin.at(level_) / unit;
    patch_.noise = light_.noise.at(level_) / unit;
    return patch_;
  }

  // Whether some pixel stands out far enough, and does so against all the background around it:
  // the edge of dirt that shakes by a pixel or two does not.
  [[nodiscard]] bool is_object(const Mask& region) const {
    const double deviations = (area(region) >= kSurePixels ? 1 : 2) * options_.noise_deviations;
    const double side = rule_.bright_objects ? 1 : -1;
    const auto stands_out = [&](cv::Point at) {
      const double level = level_at(frame_, at);
      const double expected = rule_.gain * clear(at);
      const double noise = light_.noise.at(expected);
      if (side * (level - expected) <
          std::max(deviations * noise, options_.min_contrast * expected)) {
        return false;
      }
      const cv::Rect around = widened({at, cv::Size(1, 1)}, 2) & region_;
      for (int y = around.y; y < around.br().y; ++y) {
        for (int x = around.x; x < around.br().x; ++x) {
          const double near = rule_.gain * clear({x, y});
          if (near > 0 && side * (level - near) < rule_.margin.at(near)) return false;
        }
      }
      return true;
    };
    // From the middle row on, where an object is strongest.
    for (std::size_t index = 0; index < region.size(); ++index) {
      const PixelRun& run = region[(index + region.size() / 2) % region.size()];
      for (int x = run.begin; x < run.end; ++x) {
        if (stands_out({x, run.y})) return true;
      }
    }
    return false;
  }

  void measure(const Mask& region, std::vector<FoundObject>& objects) {
    const cv::Rect extent = bounds(region);
    std::vector<Outline> outlines = trace_outlines(patch(widened(extent, kPatchMarginPx)), region);
    for (Outline& outline : outlines) {
      if (outline.shape.area_px < options_.min_area_px) continue;
      const cv::Rect box = bounds(outline.mask);
      const bool cut = background_.usable.touches_border(box);
      objects.push_back({.mask = std::move(outline.mask),
                         .shape = outline.shape,
                         .extent = outlines.size() == 1 ? extent | box : box,
                         .contrast = rule_.bright_objects
                                         ? outline.contrast / (outline.contrast + level_)
                                         : outline.contrast,
                         .touches_border = cut,
                         .weight = cut ? 0 : background_.usable.border_weight(box.size())});
    }
  }

 private:
  [[nodiscard]] const Level& clear(cv::Point at) const {
    return background_.levels(at - region_.tl());
  }

  const cv::Mat& frame_;
  const Background& background_;
  cv::Rect region_;
  LightFit light_;
  const SegmentOptions& options_;
  ForegroundRule rule_;
  std::vector<Level> levels_;
  std::vector<float> contrast_;
  ContrastPatch patch_;
  double level_ = 0;  // Of the background in the latest patch.
};

}  // namespace

void SegmentOptions::declare(Settings& settings) {
  settings
      .add("min-contrast", min_contrast,
           "An object differs from its background by at least this share somewhere")
      .range(0, 0.95);
  settings
      .add("noise-deviations", noise_deviations,
           "A pixel stands out if it differs by this many times the measured noise")
      .range(2, 50);
  settings.add("min-area", min_area_px, "The smallest object").unit("px").range(1, 1e9);
  settings
      .add("max-coverage", max_coverage_percent, "A frame covered more than this is overcrowded")
      .unit("%")
      .range(0, 100);
  settings.add("max-objects", max_objects, "A frame with more objects than this is overcrowded")
      .range(1, 1e6);
  settings.add("crop-margin", crop_margin_px, "Background kept around each crop")
      .unit("px")
      .range(1, 500);
}

SegmentReport segment_frame(const cv::Mat& frame, const Background& background,
                            const SegmentOptions& options) {
  SegmentReport report;
  if (frame.size() != background.frame_size ||
      frame.depth() != CV_MAT_DEPTH(background.frame_type)) {
    reject(report, "wrong_size",
           fmt::format("it is {}, and the frames around it are {}",
                       describe(frame.size(), frame.type()),
                       describe(background.frame_size, background.frame_type)));
    return report;
  }
  const LightFit light = judge_light(frame, background, report);
  if (report.status != "ok") return report;

  Comparison comparison(frame, background, light, options);
  const double usable_px = background.usable.area_px();
  // Blur and fringes stand out too, and are not cover. Past this much, cover must be too high.
  const double most_px = std::min(2 * options.max_coverage_percent / 100, 1.0) * usable_px;
  const Mask foreground = find_foreground(frame, background, comparison.rule(), most_px);
  const int least_px = static_cast<int>(std::min(options.min_area_px / 2, 4.0));
  std::vector<Mask> regions = connected_regions(foreground, {.min_area_px = least_px});
  const bool flooded = area(foreground) > most_px || std::ssize(regions) > 4 * options.max_objects;
  report.regions = regions.size();
  report.coverage = area(foreground) / usable_px;
  if (!flooded) {
    const auto patch_of = [&](cv::Rect window) -> const ContrastPatch& {
      return comparison.patch(window);
    };
    for (const Mask& region : join_fragments(std::move(regions), patch_of)) {
      if (comparison.is_object(region)) comparison.measure(region, report.objects);
    }
    report.regions = report.objects.size();
    report.coverage = 0;
    for (const FoundObject& object : report.objects) report.coverage += object.shape.area_px;
    report.coverage /= usable_px;
  }
  if (100 * report.coverage > options.max_coverage_percent) {
    reject(report, "overcrowded",
           fmt::format("objects cover more than {}% of it", options.max_coverage_percent));
  } else if (flooded || std::ssize(report.objects) > options.max_objects) {
    reject(report, "overcrowded",
           fmt::format("it holds more than {} objects", options.max_objects));
  }
  if (report.status != "ok") report.objects.clear();
  return report;
}

cv::Scalar rim_colour(const cv::Mat& pixels) {
  std::array<std::vector<float>, 3> channels;
  const auto add = [&](int x, int y) {
    const cv::Scalar colour = colour_at(pixels, {x, y});
    for (int channel = 0; channel < 3; ++channel) channels[channel].push_back(colour[channel]);
  };
  const int stride = 1 + (pixels.cols + pixels.rows) / 32;
  for (int x = 0; x < pixels.cols; x += stride) add(x, 0), add(x, pixels.rows - 1);
  for (int y = 0; y < pixels.rows; y += stride) add(0, y), add(pixels.cols - 1, y);
  return {quantile(channels[0], 0.5), quantile(channels[1], 0.5), quantile(channels[2], 0.5)};
}

Crop cut_crop(const cv::Mat& frame, const FoundObject& object, int margin_px, bool bright_objects) {
  const cv::Rect window = widened(object.extent, margin_px) & cv::Rect({}, frame.size());
  const cv::Mat pixels = frame(window);
  return {pixels, window.tl(), rim_colour(pixels), bright_objects};
}

}  // namespace fulmar
