#include "fulmar/training/images/image_recipe.h"

#include <fmt/ranges.h>

#include <numeric>
#include <opencv2/core.hpp>

#include "fulmar/core/ranks.h"
#include "fulmar/infer/images/feature_maps.h"

namespace fulmar {
namespace {

struct Seen {
  const Annotation* object;
  cv::Size image;

  [[nodiscard]] double image_side_px() const { return std::max(image.width, image.height); }
  [[nodiscard]] double long_side_px() const {
    return std::max(object->box.width, object->box.height);
  }
  [[nodiscard]] double size_px() const { return std::sqrt(object->box.width * object->box.height); }
};

std::vector<double> each_of(std::span<const Seen> all, const auto& measure) {
  std::vector<double> values;
  values.reserve(all.size());
  for (const Seen& seen : all) values.push_back(std::invoke(measure, seen));
  return values;
}

double quantile_of(std::span<const Seen> all, double share, const auto& measure) {
  std::vector<double> values = each_of(all, measure);
  return value_at_rank(values, static_cast<std::ptrdiff_t>(share * (values.size() - 1)));
}

std::pair<double, double> mean_and_deviation(std::span<const Seen> all, const auto& measure) {
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(each_of(all, measure), mean, deviation);
  return {mean[0], deviation[0]};
}

std::vector<std::vector<Seen>> by_class(std::span<const Seen> all, std::size_t classes) {
  std::vector<std::vector<Seen>> lists(classes);
  for (const Seen& seen : all) lists[seen.object->class_index].push_back(seen);
  return lists;
}

// The smallest scale at which small objects still cover a few cells: cost goes with its square.
ScaleRule choose_scale(std::span<const Seen> all, const ImageModelInfo& info,
                       std::optional<int> resolution) {
  const double usual_px = quantile_of(all, 0.5, &Seen::image_side_px);
  if (info.object_fills_image) {
    return {resolution.value_or(std::clamp(padded_side(usual_px), 128, 192)) * 1.0, 1, 1e9};
  }
  // Pictures that were cut or zoomed to suit their subject are fitted. Others keep their scale.
  const auto in_pixels = [](const Seen& seen) { return std::log(seen.size_px()); };
  const auto in_sides = [](const Seen& seen) {
    return std::log(seen.size_px() / seen.image_side_px());
  };
  ScaleRule rule{usual_px, usual_px, usual_px};
  if (mean_and_deviation(all, in_sides).second < mean_and_deviation(all, in_pixels).second - 0.03) {
    rule.least_side_px = std::max(1.0, quantile_of(all, 0, &Seen::image_side_px) / 2);
    rule.most_side_px = quantile_of(all, 1, &Seen::image_side_px) * 2;
  }
  const auto size_px = [&](const Seen& seen) {
    return seen.size_px() * rule.scale_for(seen.image);
  };
  // Every box counts alike, and so does every class of boxes. Specks count for little in a mask.
  const bool of_masks = info.task == ImageTask::kSegment;
  double small_px = quantile_of(all, of_masks ? 0.25 : 0.1, size_px);
  for (const std::vector<Seen>& kind : by_class(all, info.output_classes())) {
    if (kind.size() >= 10 && !of_masks)
      small_px = std::min(small_px, quantile_of(kind, 0.25, size_px));
  }
  // What small objects should measure, and what they must before an image is enlarged for them.
  const auto [wanted_px, needed_px] = info.task == ImageTask::kDetect    ? std::pair(20.0, 14.0)
                                      : info.task == ImageTask::kSegment ? std::pair(32.0, 6.0)
                                                                         : std::pair(64.0, 40.0);
  double scale = std::clamp(wanted_px / small_px, 0.0, std::clamp(needed_px / small_px, 1.0, 2.0));
  if (scale > 0.85 && scale < 1.15) scale = 1;
  const double side_px = std::max(scale * usual_px, std::min(usual_px, 256.0));
  rule.input_side_px = resolution.value_or(side_px == usual_px && rule.least_side_px == usual_px
                                               ? static_cast<int>(side_px)
                                               : padded_side(side_px - 8));
  return rule;
}

// Where gravity or the photographer lines things up, those of a class are wider than tall, or
// taller.
bool has_an_up(std::span<const Seen> all, std::size_t classes) {
  const auto flatness = [](const Seen& seen) {
    Polygon points;
    for (const Keypoint& point : seen.object->keypoints) {
      if (point.visibility > 0) points.emplace_back(point.x, point.y);
    }
    const Box box = points.size() > 1 ? bounds(std::vector<Polygon>(1, points)) : seen.object->box;
    return (box.width - box.height) / (box.width + box.height + 1);
  };
  double lined_up = 0;
  for (const std::vector<Seen>& kind : by_class(all, classes)) {
    if (kind.size() < 2) continue;
    const auto [mean, deviation] = mean_and_deviation(kind, flatness);
    if (std::abs(mean) > 0.06 + 3 * deviation / std::sqrt(kind.size())) lined_up += kind.size();
  }
  return lined_up > 0.3 * all.size();
}

// Whether some three points nearly always go round the same way.
bool is_one_handed(std::size_t points, std::span<const Annotation* const> objects) {
  objects = objects.first(std::min<std::size_t>(objects.size(), 500));
  for (std::size_t a = 0; a < points; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      for (std::size_t c = 0; c < b; ++c) {
        std::array<int, 2> ways{};
        for (const Annotation* object : objects) {
          const Keypoint& p = object->keypoints[a];
          const Keypoint& q = object->keypoints[b];
          const Keypoint& r = object->keypoints[c];
          if (p.visibility == 0 || q.visibility == 0 || r.visibility == 0) continue;
          ++ways[(q.x - p.x) * (r.y - p.y) > (q.y - p.y) * (r.x - p.x) ? 1 : 0];
        }
        const int count = ways[0] + ways[1];
        if (count > 0.1 * objects.size() && std::ranges::min(ways) < 0.1 * count) return true;
      }
    }
  }
  return false;
}

void choose_mirrors(std::span<const Seen> all, ImageModelInfo& info) {
  const std::vector<std::vector<Seen>> lists = by_class(all, info.output_classes());
  for (std::size_t index = 0; AnnotationClass& kind : info.classes) {
    std::vector<const Annotation*> objects;
    for (const Seen& seen : lists[index++]) objects.push_back(seen.object);
    kind.mirrored_keypoints = mirror_partners(kind, objects);
    if (kind.mirrored_keypoints.size() != kind.keypoint_names.size()) info.may_mirror = false;
  }
}

void balance_classes(const ImageTrainingSet& set, const TrainOptions& options,
                     ImageRecipe& recipe) {
  const double commonest = std::ranges::max(set.class_counts);
  const bool sampling = options.balance == "auto" || options.balance == "sampling";
  for (const double count : set.class_counts) {
    const double rarity = std::min(std::sqrt(commonest / std::max(count, 1.0)), 10.0);
    recipe.window.class_appeal.push_back(sampling ? rarity : 1);
    recipe.class_weights.push_back(options.balance == "weights" ? rarity : 1);
    if (options.synthetic > 0 && !set.info.object_fills_image) {
      recipe.window.paste_chances.push_back((options.synthetic - count) / set.training.size());
    }
  }
}

// A number that is a direction or a place changes when its crop is turned.
bool depends_on_pose(const std::string& name) {
  const std::string key = "_" + to_lower(name) + "_";
  return std::ranges::any_of(std::array{"angle", "orient", "heading", "tilt", "_deg", "_rad_",
                                        "_x_", "_y_", "width", "height"},
                             [&](const char* word) { return key.find(word) != std::string::npos; });
}

}  // namespace

std::vector<int> mirror_partners(const AnnotationClass& kind,
                                 std::span<const Annotation* const> objects) {
  const std::vector<std::string>& names = kind.keypoint_names;
  if (kind.mirrored_keypoints.size() == names.size()) return kind.mirrored_keypoints;
  std::vector<int> partners(names.size());
  std::iota(partners.begin(), partners.end(), 0);
  for (int at = 0; at < std::ssize(names); ++at) {
    std::string name = to_lower(names[at]);
    const std::size_t side = name.find("left");
    if (side == std::string::npos) continue;
    const auto other = std::ranges::find(names, name.replace(side, 4, "right"), to_lower);
    if (other == names.end()) return {};
    std::swap(partners[at], partners[other - names.begin()]);
  }
  const bool has_pairs = !std::ranges::is_sorted(partners);
  return has_pairs || !is_one_handed(names.size(), objects) ? partners : std::vector<int>();
}

ImageRecipe choose_recipe(ImageTrainingSet& set, const TrainOptions& options) {
  ImageModelInfo& info = set.info;
  std::vector<Seen> all;
  info.object_fills_image = info.task == ImageTask::kKeypoints && info.output_classes() == 1;
  for (const std::size_t index : set.training) {
    const AnnotatedImage& image = set.data.images[index];
    for (const Annotation& object : image.objects) {
      if (!object.difficult && !object.crowd) all.push_back({&object, image.size});
    }
    if (image.objects.size() != 1 ||
        overlap(image.objects[0].box, to_box({{}, image.size})) < 0.8) {
      info.object_fills_image = false;
    }
  }
  // Stray pixels in masks, and slips of the mouse, say nothing of the objects' size.
  const auto is_stray = [](const Seen& seen) { return seen.long_side_px() <= 3; };
  if (!std::ranges::all_of(all, is_stray)) std::erase_if(all, is_stray);
  const bool geometry = options.augments("geometry");
  const std::string& turns = options.images.turns;
  ImageRecipe recipe{.window = {.colour = options.augments("colour"),
                                .blur = options.augments("blur"),
                                .noise = options.augments("noise"),
                                .paint_masks = info.task == ImageTask::kSegment,
                                .object_fills_image = info.object_fills_image}};
  WindowRecipe& window = recipe.window;
  if (info.task == ImageTask::kRegress) {
    window.side_px = padded_side(options.resolution.value_or(96));
    info.scale = {window.side_px * 1.0, 1, 1e9};
    info.may_mirror =
        turns == "any" ||
        (turns == "auto" && std::ranges::none_of(set.data.value_names, depends_on_pose));
    window.mirror = window.quarter_turns = geometry && info.may_mirror;
    window.zoom = geometry ? 1.3 : 1;
    recipe.objects_are_small = window.side_px <= 128;
    return recipe;
  }
  info.scale = choose_scale(all, info, options.resolution);
  choose_mirrors(all, info);
  balance_classes(set, options, recipe);

  const auto scale = [&](const Seen& seen) { return info.scale.scale_for(seen.image); };
  const double large_px =
      quantile_of(all, 0.95, [&](const Seen& seen) { return seen.long_side_px() * scale(seen); });
  const int whole_px = padded_side(info.scale.input_side_px);
  window.side_px = info.object_fills_image
                       ? whole_px
                       : std::min(std::clamp(padded_side(1.5 * large_px), 192, 448), whole_px);
  window.side_px = std::max(window.side_px, 2 * kSideMultiplePx);
  recipe.objects_are_small = large_px <= 128 && !info.object_fills_image;
  if (info.task == ImageTask::kSegment) {
    info.min_area_px =
        0.5 * quantile_of(all, 0.03, [&](const Seen& seen) {
          return area(pixels_of(*seen.object, seen.image)) * std::pow(scale(seen), 2);
        });
  }
  // Where an image is hardly more than its subject, a mosaic would show only scraps of it.
  const bool suits_mosaic = geometry && large_px < 0.75 * window.side_px;
  window.mosaic_share =
      info.object_fills_image ? 0 : options.images.mosaic.value_or(suits_mosaic ? 0.8 : 0);
  if (!geometry) return recipe;
  window.mirror = info.may_mirror;
  window.quarter_turns =
      turns == "any" || (turns == "auto" && !has_an_up(all, info.output_classes()));
  window.zoom = info.object_fills_image ? 1.2 : info.task == ImageTask::kDetect ? 1.55 : 1.35;
  // A box cannot be turned and stay tight.
  window.tilt_deg = info.task == ImageTask::kDetect              ? 0
                    : window.quarter_turns && window.paint_masks ? 45
                                                                 : 20;
  return recipe;
}

std::string ImageRecipe::in_words() const {
  std::vector<std::string> parts;
  if (window.mosaic_share > 0)
    parts.push_back(fmt::format("{:g}% mosaics", 100 * window.mosaic_share));
  for (const auto& [used, name] :
       {std::pair(window.zoom > 1, "zoom"), std::pair(window.mirror, "mirrors"),
        std::pair(window.quarter_turns, "any way up"), std::pair(window.colour, "colour"),
        std::pair(window.blur, "blur"), std::pair(window.noise, "noise"),
        std::pair(!window.paste_chances.empty(), "pasted objects")}) {
    if (used) parts.emplace_back(name);
  }
  if (parts.empty()) parts.emplace_back("not varied");
  return fmt::format("windows of {} px ({})", window.side_px, fmt::join(parts, ", "));
}

}  // namespace fulmar
