#include "fulmar/imaging/outline.h"

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>
#include <span>

#include "fulmar/geometry/regions.h"

namespace fulmar {
namespace {

constexpr float kPlateauShare = 0.8F;

// Reads a patch in mask coordinates. Beyond its edge the nearest pixel repeats.
struct Field {
  const cv::Mat_<float>& values;
  cv::Point origin;

  [[nodiscard]] const float* row(int y) const {
    return values[std::clamp(y - origin.y, 0, values.rows - 1)];
  }
  [[nodiscard]] int column(int x) const { return std::clamp(x - origin.x, 0, values.cols - 1); }
  [[nodiscard]] float at(int x, int y) const { return row(y)[column(x)]; }
  [[nodiscard]] std::span<const float> along(const PixelRun& run) const {
    return {row(run.y) + column(run.begin), static_cast<std::size_t>(run.end - run.begin)};
  }
};

// The mean of the values near the top, which noise does not lift as it lifts the maximum.
float plateau_of(const Field& field, const Mask& region) {
  float plateau = 0;
  for (const PixelRun& run : region)
    plateau = std::max(plateau, std::ranges::max(field.along(run)));
  for (int round = 0; round < 4 && plateau > 0; ++round) {
    float sum = 0;
    int count = 0;
    for (const PixelRun& run : region) {
      for (const float value : field.along(run)) {
        const bool near_top = value >= kPlateauShare * plateau;
        sum += near_top ? value : 0;
        count += near_top ? 1 : 0;
      }
    }
    const float before = std::exchange(plateau, sum / count);
    if (plateau > 0.995F * before) break;
  }
  return plateau;
}

class EdgeRule {
 public:
  EdgeRule(const Field& field, float plateau, float threshold)
      : field_(field), plateau_(plateau), threshold_(threshold) {}

  // The contrast at which the edge lies, as seen from this pixel.
  [[nodiscard]] float level_from(int x, int y, float value) const {
    // Past twice its own value a pixel is outside whatever follows; only near misses need the top.
    const float enough = std::min(0.5F * plateau_, 4 * value);
    while (value < enough) {
      int best_x = x;
      int best_y = y;
      for (int near_y = y - 1; near_y <= y + 1; ++near_y) {
        const float* row = field_.row(near_y);
        for (int near_x = x - 1; near_x <= x + 1; ++near_x) {
          const float near = row[field_.column(near_x)];
          if (near <= value) continue;
          value = near;
          best_x = near_x;
          best_y = near_y;
        }
      }
      // A top that barely clears the threshold may be noise on the skirt of something stronger.
      if (best_x == x && best_y == y) return value >= 2 * threshold_ ? value / 2 : plateau_ / 2;
      x = best_x;
      y = best_y;
    }
    return plateau_ / 2;
  }

  // The share of a pixel inside the edge, from its distance to it along the slope.
  [[nodiscard]] float cover(int x, int y, float value, float level) const {
    const float across = field_.at(x + 1, y) - field_.at(x - 1, y);
    const float down = field_.at(x, y + 1) - field_.at(x, y - 1);
    const float slope = std::sqrt(across * across + down * down) / 2;
    return std::clamp(0.5F + (value - level) / std::max(slope, 1e-6F), 0.0F, 1.0F);
  }

 private:
  const Field& field_;
  float plateau_;
  float threshold_;
};

// The factor that takes the half-contrast area of a small blurred disc to its true area. Blur that
// nears the disc's radius lowers its plateau and widens it. That shows in `sharpness`: area times
// plateau over total contrast, 1 for a sharp disc. The table is a Gaussian blur of 0.3 to 0.65
// radii.
double unblurring(double sharpness, double area_px) {
  constexpr std::array<std::pair<double, double>, 8> kTable = {{{0.7626, 0.7493},
                                                                {0.7712, 0.8033},
                                                                {0.7822, 0.8552},
                                                                {0.7962, 0.9031},
                                                                {0.8135, 0.9429},
                                                                {0.8337, 0.9730},
                                                                {0.8565, 0.9931},
                                                                {0.8806, 1}}};
  if (!(sharpness > 0 && sharpness < kTable.back().first)) return 1;
  const auto* above = std::ranges::upper_bound(kTable.begin() + 1, kTable.end(), sharpness, {},
                                               &std::pair<double, double>::first);
  const auto* below = above - 1;
  const double along = std::max(sharpness - below->first, 0.0) / (above->first - below->first);
  // A large object with a soft profile is soft, not blurred: take off one pixel of diameter at
  // most.
  const double least = std::pow(std::max(1 - 1 / Shape{.area_px = area_px}.esd_px(), 0.0), 2);
  return std::max(std::lerp(below->second, above->second, along), least);
}

// The contrast of the region and of its skirt below the threshold, other objects aside.
double total_contrast(const Field& field, const Mask& region, float threshold) {
  float total = 0;
  for (int y = 0; y < field.values.rows; ++y) {
    for (const float value : std::span(field.values[y], field.values.cols)) {
      total += value <= threshold ? value : 0;
    }
  }
  for (const PixelRun& run : region) {
    for (const float value : field.along(run)) total += value > threshold ? value : 0;
  }
  return total;
}

std::optional<Outline> trace(const Field& field, const Mask& region, float threshold) {
  Outline outline{.contrast = plateau_of(field, region)};
  const EdgeRule rule(field, outline.contrast, threshold);
  struct EdgePixel {
    cv::Point at;
    float cover;
    bool inside;
  };
  std::vector<EdgePixel> edge;
  edge.reserve(8 * region.size());
  Mask inside;
  inside.reserve(region.size());
  for (const PixelRun& run : region) {
    int x = run.begin;
    for (const float value : field.along(run)) {
      const bool on_plateau = value >= kPlateauShare * outline.contrast;
      const float level = on_plateau ? 0 : rule.level_from(x, run.y, value);
      const bool is_inside = value >= level;
      if (is_inside) add_pixel(inside, x, run.y);
      if (!on_plateau && value > level / 3) {
        edge.push_back({{x, run.y}, rule.cover(x, run.y, value, level), is_inside});
      }
      ++x;
    }
  }
  if (inside.empty()) return std::nullopt;
  outline.mask = fill_holes(std::move(inside));

  ShapeMoments moments;
  for (const PixelRun& run : outline.mask) moments.add(run);
  const MaskLookup mask(outline.mask);
  for (const auto& [at, cover, was_inside] : edge) {
    if (cover == (was_inside ? 1 : 0)) continue;
    const bool in_mask = mask.has(at.x, at.y);
    const int neighbours = mask.has(at.x - 1, at.y) + mask.has(at.x + 1, at.y) +
                           mask.has(at.x, at.y - 1) + mask.has(at.x, at.y + 1);
    if (neighbours != (in_mask ? 4 : 0)) moments.add(at.x, at.y, in_mask ? cover - 1 : cover);
  }
  Shape& shape = outline.shape = moments.shape();
  const double sharpness =
      shape.area_px * outline.contrast / total_contrast(field, region, threshold);
  const double factor = unblurring(sharpness, shape.area_px);
  shape.area_px *= factor;
  shape.major_px *= std::sqrt(factor);
  shape.minor_px *= std::sqrt(factor);
  return outline;
}

// Where a mask falls into plump, separate pieces and nothing else, those are separate objects.
std::vector<Shape> solid_pieces(const Outline& outline, const Mask& region) {
  if (has_one_run_a_row(outline.mask) && bounds(outline.mask).height == std::ssize(outline.mask) &&
      outline.shape.minor_px > 0.8 * outline.shape.major_px) {
    return {};
  }
  std::vector<Shape> pieces;
  double skirt_px = 0;
  for (const Mask& piece : connected_regions(outline.mask)) {
    const Shape shape = shape_of(piece);
    if (shape.area_px < 4) continue;
    if (shape.area_px < 12 || !is_solid(shape)) return {};
    pieces.push_back(shape);
    skirt_px += std::numbers::pi / 4 * (shape.major_px + 12) * (shape.minor_px + 12);
  }
  // More faint matter than blur explains is a body around them.
  return area(region) <= skirt_px ? pieces : std::vector<Shape>{};
}

std::vector<Outline> trace_pieces(const Field& field, const Mask& region, float threshold) {
  std::optional<Outline> whole = trace(field, region, threshold);
  if (!whole) return {};
  const std::vector<Shape> pieces = solid_pieces(*whole, region);
  std::vector<Outline> outlines;
  if (pieces.size() < 2) {
    outlines.push_back(std::move(*whole));
    return outlines;
  }
  std::vector<Mask> shares(pieces.size());
  for (const PixelRun& run : region) {
    for (int x = run.begin; x < run.end; ++x) {
      const auto nearest = std::ranges::min_element(
          pieces, {}, [&](const Shape& piece) { return distance_outside(piece, x, run.y); });
      add_pixel(shares[nearest - pieces.begin()], x, run.y);
    }
  }
  for (const Mask& share : shares) {
    if (auto outline = trace(field, share, threshold)) outlines.push_back(std::move(*outline));
  }
  return outlines;
}

}  // namespace

std::optional<Outline> trace_outline(const ContrastPatch& patch, const Mask& region) {
  return trace({patch.contrast, patch.origin}, region, patch.threshold);
}

std::vector<Outline> trace_outlines(const ContrastPatch& patch, const Mask& region) {
  const Field field{patch.contrast, patch.origin};
  constexpr float kNoisyBelowDeviations = 12;
  const auto is_strong = [&](const PixelRun& run) {
    return std::ranges::max(field.along(run)) > (kNoisyBelowDeviations + 2) * patch.noise;
  };
  if (std::ranges::any_of(region, is_strong)) return trace_pieces(field, region, patch.threshold);

  // A faint object's half-contrast edge is down in the noise. Smoothing lifts it out.
  constexpr float kNoiseLeft = 0.4F;
  cv::Mat_<float> smoothed;
  cv::GaussianBlur(patch.contrast, smoothed, {3, 3}, 0);
  const float threshold = patch.threshold * kNoiseLeft;
  Mask grown;
  for (const Mask& part : connected_regions(mask_from_image(smoothed > threshold, patch.origin))) {
    if (overlap(part, region) > 0) grown.insert(grown.end(), part.begin(), part.end());
  }
  std::ranges::sort(grown);
  return trace_pieces({smoothed, patch.origin}, grown, threshold);
}

}  // namespace fulmar
