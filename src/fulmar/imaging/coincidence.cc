#include "fulmar/imaging/coincidence.h"

#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/fragments.h"

namespace fulmar {
namespace {

constexpr double kLeastHiddenShare = 0.02;
constexpr double kMostHiddenShare = 0.6;

// These were fitted to simulated water. Blur and faint limbs reach beyond an outline.
constexpr double kSolidFringePx = 1;
constexpr double kRaggedFringePx = 4;
constexpr double kUsedShareOfReach = 0.5;
constexpr double kMostHiddenForEachClump = 5;
constexpr double kMostHiddenForEachNearMiss = 20;

// A convex figure, or a sum of them.
struct Figures {
  double count = 0;
  double area = 0;
  double perimeter = 0;

  [[nodiscard]] Figures widened(double by) const {
    return {count, area + perimeter * by + count * std::numbers::pi * by * by,
            perimeter + count * 2 * std::numbers::pi * by};
  }
  void add(const Figures& more) {
    count += more.count;
    area += more.area;
    perimeter += more.perimeter;
  }
  // The area in which one figure, turned at random, meets these: Blaschke's kinematic formula.
  [[nodiscard]] double area_met_by(const Figures& one) const {
    return area + count * one.area + perimeter * one.perimeter / (2 * std::numbers::pi);
  }
};

Figures hull_of(const FoundObject& object) {
  std::vector<cv::Point> ends;
  for (const PixelRun& run : object.mask) {
    ends.emplace_back(run.begin, run.y);
    ends.emplace_back(run.end, run.y);
  }
  std::vector<cv::Point> hull;
  cv::convexHull(ends, hull);
  return {1, cv::contourArea(hull), cv::arcLength(hull, true)};
}

// For each object, how many others like it are hidden in larger ones.
std::vector<double> hidden_like_each(const std::vector<FoundObject>& objects, double usable_px) {
  std::vector<std::size_t> by_size(objects.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(),
                           [&](std::size_t index) { return objects[index].shape.area_px; });
  std::vector<double> hidden(objects.size());
  Figures touched;  // The larger objects, as far as they take in a whole organism.
  Figures reached;  // The same, for what could be a piece of them.
  for (const std::size_t index : by_size) {
    const FoundObject& object = objects[index];
    const Figures hull = hull_of(object);
    const Figures& larger =
        is_whole_organism(object.shape.area_px, object.contrast) ? touched : reached;
    hidden[index] = std::expm1(larger.area_met_by(hull) / usable_px);
    const bool solid = is_solid(object.shape);
    const Figures fringed = hull.widened(solid ? kSolidFringePx : kRaggedFringePx);
    touched.add(fringed);
    reached.add(fringed.widened(solid ? 0 : kUsedShareOfReach * joining_reach_px(object.extent)));
  }
  return hidden;
}

// Objects that lie at random leave clumps, and neighbours whose boxes overlap. Beads on a target or
// cells in a focused stream keep apart, leave neither, and hide nothing.
double most_hidden_by_traces(const std::vector<FoundObject>& objects) {
  double clumps = 0;
  double near_misses = 0;
  for (auto one = objects.begin(); one != objects.end(); ++one) {
    clumps += is_solid(one->shape) ? 0 : 1;
    for (auto lower = one + 1; lower != objects.end() && lower->mask.front().y < one->extent.br().y;
         ++lower) {
      near_misses += (one->extent & lower->extent).empty() ? 0 : 1;
    }
  }
  return std::min(kMostHiddenForEachClump * clumps, kMostHiddenForEachNearMiss * near_misses);
}

}  // namespace

double allow_for_coincidence(SegmentReport& report, double usable_px) {
  std::vector<FoundObject>& objects = report.objects;
  const auto seen = static_cast<double>(objects.size());
  const double most_hidden = most_hidden_by_traces(objects);
  if (most_hidden <= kLeastHiddenShare * seen) return 1;
  const std::vector<double> hidden_like = hidden_like_each(objects, usable_px);
  const double expected = std::reduce(hidden_like.begin(), hidden_like.end());
  const double hidden = std::min(expected, most_hidden);
  if (hidden <= kLeastHiddenShare * seen) return 1;
  if (hidden > kMostHiddenShare * (seen + hidden)) {
    report.status = "overcrowded";
    report.reason = "most of its objects run into others; a --segmenter can part them";
    report.regions = static_cast<std::size_t>(seen + hidden);
    objects.clear();
    return 1;
  }
  double seen_px = 0;
  double weighted_px = 0;
  for (std::size_t index = 0; FoundObject& object : objects) {
    seen_px += object.weight * object.shape.area_px;
    object.weight *= 1 + hidden_like[index++] * hidden / expected;
    weighted_px += object.weight * object.shape.area_px;
  }
  return weighted_px > 0 ? seen_px / weighted_px : 1;
}

}  // namespace fulmar
