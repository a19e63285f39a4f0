#include "fulmar/imaging/segment.h"

#include <fmt/format.h>

#include <algorithm>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/foreground.h"
#include "fulmar/imaging/fragments.h"
#include "fulmar/imaging/levels.h"

namespace fulmar {
namespace {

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

void measure(Foreground& foreground, const Mask& region, const Background& background,
             const SegmentOptions& options, std::vector<FoundObject>& objects) {
  const cv::Rect extent = bounds(region);
  std::vector<Outline> outlines = foreground.outlines(region);
  for (Outline& outline : outlines) {
    if (outline.shape.area_px < options.min_area_px) continue;
    const cv::Rect box = bounds(outline.mask);
    const bool cut = background.usable.touches_border(box);
    objects.push_back({.mask = std::move(outline.mask),
                       .shape = outline.shape,
                       .extent = outlines.size() == 1 ? extent | box : box,
                       .contrast = outline.contrast,
                       .touches_border = cut,
                       .weight = cut ? 0 : background.usable.border_weight(box.size())});
  }
}

// Two faint regions can grow into the same object, and one object can lie in another's hole.
void drop_overlapped(std::vector<FoundObject>& objects) {
  std::ranges::stable_sort(objects, {},
                           [](const FoundObject& object) { return object.mask.front(); });
  std::vector<bool> dropped(objects.size());
  for (std::size_t one = 0; one < objects.size(); ++one) {
    const int last_row = objects[one].mask.back().y;
    for (auto other = one + 1; other < objects.size() && objects[other].mask.front().y <= last_row;
         ++other) {
      if ((objects[one].extent & objects[other].extent).empty() ||
          overlap(objects[one].mask, objects[other].mask) == 0) {
        continue;
      }
      dropped[objects[one].shape.area_px < objects[other].shape.area_px ? one : other] = true;
    }
  }
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (dropped[index]) objects[index].mask.clear();
  }
  std::erase_if(objects, [](const FoundObject& object) { return object.mask.empty(); });
}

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

  const double usable_px = background.usable.area_px();
  // Blur and fringes stand out too, and are not cover. Past this much, cover must be too high.
  const double most_px = std::min(2 * options.max_coverage_percent / 100, 1.0) * usable_px;
  Foreground foreground(frame, background, light, options, most_px);
  const int least_px = static_cast<int>(std::min(options.min_area_px / 2, 4.0));
  std::vector<Mask> regions = connected_regions(foreground.mask(), {.min_area_px = least_px});
  const auto foreground_px = static_cast<double>(area(foreground.mask()));
  const bool flooded = foreground_px > most_px || std::ssize(regions) > 20 * options.max_objects;
  report.regions = regions.size();
  report.coverage = foreground_px / usable_px;
  if (!flooded) {
    // In a dark field the share of light stopped has no meaning; full scale stands in for it.
    const double full = background.bright_objects ? 255 * kLevelsPer8BitStep : 1;
    const auto peak_of = [&](const Mask& region) { return foreground.peak(region) / full; };
    for (const Mask& region : join_fragments(std::move(regions), peak_of)) {
      if (foreground.is_object(region))
        measure(foreground, region, background, options, report.objects);
    }
    drop_overlapped(report.objects);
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
