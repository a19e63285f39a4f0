#include "fulmar/imaging/outline.h"

#include <algorithm>
#include <array>
#include <span>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/kernels.h"

namespace fulmar {
namespace {

constexpr float kPlateauShare = 0.8F;
constexpr double kLargestBlurredPx = 24;

std::span<const float> along(const ContrastPatch& patch, const PixelRun& run) {
  return {&patch.contrast(run.y - patch.origin.y, run.begin - patch.origin.x),
          static_cast<std::size_t>(run.end - run.begin)};
}

struct Heights {
  float peak = 0;
  float plateau = 0;
  float total = 0;
};

// The plateau is the mean of the values near the top, which noise does not lift as it lifts the
// peak.
Heights heights_of(const ContrastPatch& patch, const Mask& region) {
  thread_local std::vector<float> values;
  values.clear();
  for (const PixelRun& run : region) {
    const auto row = along(patch, run);
    values.insert(values.end(), row.begin(), row.end());
  }
  const Excess all = excess_over(values.data(), values.size(), -INFINITY);
  Heights heights{.peak = all.highest, .plateau = all.highest, .total = all.sum};
  for (int round = 0; round < 4 && heights.plateau > 0; ++round) {
    const Excess top = excess_over(values.data(), values.size(), kPlateauShare * heights.plateau);
    heights.plateau = top.sum / top.count;
  }
  return heights;
}

// Takes the skirt off a region from the outside in, so the work follows its outline, not its area.
class SkirtPeeler {
 public:
  SkirtPeeler(const ContrastPatch& patch, float plateau)
      : patch_(patch),
        values_(patch.contrast[0]),
        stride_(patch.contrast.cols),
        half_plateau_(plateau / 2),
        least_top_(std::max(2 * patch.threshold, 0.17F * plateau)) {}

  Mask peel(const Mask& region) {
    const Mask filled = fill_holes(region);
    states_.assign(patch_.contrast.total(), kOutside);
    for (const PixelRun& run : filled) {
      std::fill_n(&states_[index_of(run.begin, run.y)], run.end - run.begin, kUnseen);
    }
    visited_.clear();
    for (const PixelRun& run : filled) {
      const int first = index_of(run.begin, run.y);
      const int last = first + run.end - run.begin - 1;
      for (int at = first; at <= last; ++at) {
        const bool exposed = std::min(states_[at - stride_], states_[at + stride_]) == kOutside;
        if (exposed || at == first || at == last) visit(at);
      }
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
    for (std::size_t next = 0; next < visited_.size(); ++next) {
      const int at = visited_[next].at;
      visited_[next].level = edge_level(at);
      if (values_[at] >= visited_[next].level) continue;
      states_[at] = kOutside;
      for (const int step : {-1, 1, -stride_, stride_}) visit(at + step);
    }
    Mask mask;
    mask.reserve(filled.size());
    for (const PixelRun& run : filled) {
      const std::uint8_t* row = &states_[index_of(run.begin, run.y)];
      const int length = run.end - run.begin;
      for (int end = 0; end < length;) {
        int begin = end;
        while (begin < length && row[begin] == kOutside) ++begin;
        end = static_cast<int>(std::find(row + begin, row + length, kOutside) - row);
        if (end > begin) mask.push_back({run.y, run.begin + begin, run.begin + end});
      }
    }
    return mask;
  }

  // A pixel beside the edge counts by its share inside, from its distance along the slope.
  void add_edge_shares(ShapeMoments& moments) const {
    for (const auto [at, level] : visited_) {
      const float above = values_[at] - level;
      const float across = values_[at + 1] - values_[at - 1];
      const float down = values_[at + stride_] - values_[at - stride_];
      const float slope_squared = (across * across + down * down) / 4;
      if (4 * above * above >= slope_squared) continue;
      const float share = (above >= 0 ? -0.5F : 0.5F) + above / std::sqrt(slope_squared);
      const int row = at / stride_;
      moments.add(patch_.origin.x + at - row * stride_, patch_.origin.y + row, share);
    }
  }

 private:
  enum State : std::uint8_t { kOutside, kUnseen, kSeen };
  struct Visit {
    int at;
    float level;
  };

  [[nodiscard]] int index_of(int x, int y) const {
    return (y - patch_.origin.y) * stride_ + x - patch_.origin.x;
  }

  void visit(int at) {
    if (states_[at] != kUnseen) return;
    states_[at] = kSeen;
    visited_.push_back({at, 0});
  }

  // The contrast at which the edge lies, as seen from this pixel.
  [[nodiscard]] float edge_level(int at) const {
    // Far past twice its own value a pixel is outside whatever follows.
    const float enough = std::min(half_plateau_, 4 * values_[at]);
    const std::array steps = {-stride_ - 1, -stride_, -stride_ + 1, -1, 1,
                              stride_ - 1,  stride_,  stride_ + 1};
    for (float value = values_[at]; value < enough;) {
      float highest = value;
      for (const int step : steps) highest = std::max(highest, values_[at + step]);
      if (highest >= enough) break;
      if (highest == value) return value >= least_top_ ? value / 2 : half_plateau_;
      at += *std::ranges::find(steps, highest, [&](int step) { return values_[at + step]; });
      value = highest;
    }
    return half_plateau_;
  }

  const ContrastPatch& patch_;
  const float* values_;
  int stride_;
  float half_plateau_;
  float least_top_;  // A lower one is noise or a halo on the skirt of something stronger.
  static inline thread_local std::vector<std::uint8_t> states_;
  static inline thread_local std::vector<Visit> visited_;
};

// The factor that takes the half-contrast area of a small blurred disc to its true area. Blur that
// nears the disc's radius lowers its plateau and widens it. That shows in `sharpness`: area times
// plateau over total contrast, 1 for a sharp disc. The table is a Gaussian blur of 0.3 to 0.65
// radii.
double unblurring(double sharpness, double esd_px) {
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
  // A large object with a soft profile is soft, not blurred: it loses a pixel at most.
  const double most_px = std::min((kLargestBlurredPx - esd_px) / 8, 1.0);
  const double least = std::pow(std::max(1 - most_px / esd_px, 0.0), 2);
  return std::max(std::lerp(below->second, above->second, along), least);
}

// Area times plateau, over the contrast of the region and of its skirt below the threshold.
double sharpness_of(const ContrastPatch& patch, const Heights& heights, double area_px) {
  const double solid = area_px * heights.plateau;
  if (!patch.has_skirt) {
    // The skirt of a spot that is all blur holds nearly threshold / peak of its contrast; of a
    // sharper one, less.
    const double without_skirt = solid / heights.total;
    const double softness = std::clamp(0.35 + 4 * (0.9 - without_skirt), 0.3, 0.8);
    return without_skirt * (1 - softness * patch.threshold / heights.peak);
  }
  const auto sum_from = [&](float floor) {
    return excess_over(patch.contrast[0], patch.contrast.total(), floor).sum;
  };
  return solid / (heights.total + sum_from(-INFINITY) - sum_from(patch.threshold));
}

// Where a mask falls into plump, separate pieces and nothing else, those are separate objects.
std::vector<Shape> solid_pieces(const Outline& outline, const Mask& region) {
  const auto breaks = [](const PixelRun& above, const PixelRun& run) {
    return run.y != above.y + 1 || run.begin > above.end || run.end < above.begin;
  };
  if (std::ranges::adjacent_find(outline.mask, breaks) == outline.mask.end()) return {};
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

}  // namespace

std::optional<Outline> trace_outline(const ContrastPatch& patch, const Mask& region) {
  const Heights heights = heights_of(patch, region);
  SkirtPeeler peeler(patch, heights.plateau);
  Outline outline{.mask = peeler.peel(region), .contrast = heights.plateau};
  if (outline.mask.empty()) return std::nullopt;
  ShapeMoments moments;
  for (const PixelRun& run : outline.mask) moments.add(run);
  peeler.add_edge_shares(moments);
  Shape& shape = outline.shape = moments.shape();
  if (shape.esd_px() >= kLargestBlurredPx) return outline;
  const double factor = unblurring(sharpness_of(patch, heights, shape.area_px), shape.esd_px());
  shape.area_px *= factor;
  shape.major_px *= std::sqrt(factor);
  shape.minor_px *= std::sqrt(factor);
  return outline;
}

std::vector<Outline> trace_outlines(const ContrastPatch& patch, const Mask& region) {
  std::optional<Outline> whole = trace_outline(patch, region);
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
    if (auto outline = trace_outline(patch, share)) outlines.push_back(std::move(*outline));
  }
  return outlines;
}

}  // namespace fulmar
