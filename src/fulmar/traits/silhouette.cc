#include "fulmar/traits/silhouette.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <span>

#include "fulmar/core/angles.h"
#include "fulmar/geometry/regions.h"

namespace fulmar {
namespace {

// Runs are in order already, so one walk down the right side and one up the left will do.
std::vector<cv::Point> hull_of(const Mask& mask) {
  std::vector<cv::Point> hull;
  hull.reserve(32);
  std::size_t fixed = 1;
  const auto add = [&](cv::Point point) {
    if (!hull.empty() && point == hull.back()) return;
    while (hull.size() > fixed && (hull.back() - hull.end()[-2]).cross(point - hull.back()) <= 0)
      hull.pop_back();
    hull.push_back(point);
  };
  add({mask.front().begin, mask.front().y});
  for (auto run = mask.begin(); run != mask.end(); ++run) {
    if (run + 1 == mask.end() || run[1].y != run->y) add({run->end - 1, run->y});
  }
  fixed = hull.size();
  for (auto run = mask.rbegin(); run != mask.rend(); ++run) {
    if (run + 1 == mask.rend() || run[1].y != run->y) add({run->begin, run->y});
  }
  if (hull.size() > 1) hull.pop_back();  // The first again.
  return hull;
}

// Turns distances along the columns into distances in the plane, for a stretch of a row whose first
// and last pixel are at distance 0: the lower envelope of their parabolas (Felzenszwalb and
// Huttenlocher).
void spread_along_row(std::span<float> row) {
  struct Parabola {
    double at;
    double height;  // At x = 0.
    double from;    // Where it becomes the lowest.
  };
  thread_local std::vector<Parabola> envelope;
  envelope.resize(row.size() + 1);
  Parabola* last = envelope.data();
  *last = {0, 0, -HUGE_VAL};
  for (std::size_t x = 1; x < row.size(); ++x) {
    const auto at = static_cast<double>(x);
    const double height = 1.0 * row[x] * row[x] + at * at;
    while (height - last->height <= 2 * (at - last->at) * last->from) --last;
    last[1] = {at, height, (height - last->height) / (2 * (at - last->at))};
    ++last;
  }
  last[1].from = HUGE_VAL;
  const Parabola* lowest = envelope.data();
  for (std::size_t x = 1; x + 1 < row.size(); ++x) {
    const auto at = static_cast<double>(x);
    while (lowest[1].from < at) ++lowest;
    row[x] = std::sqrt(static_cast<float>(lowest->height + at * (at - 2 * lowest->at)));
  }
}

}  // namespace

Silhouette::Silhouette(Mask mask)
    : mask_(std::move(mask)),
      shape_(shape_of(mask_)),
      hull_(hull_of(mask_)),
      window_(widened(bounds(mask_), 1)),
      image_(mask_to_image(mask_, window_)),
      deepest_{0, window_.width + mask_.front().begin - window_.x} {}

cv::Point2d Silhouette::major_direction() const {
  const double angle = shape_.angle_deg * kDegree;
  return {std::cos(angle), std::sin(angle)};
}

// Pick's theorem.
double Silhouette::convex_area_px() const {
  double twice_area = 0;
  double on_edges = 0;
  cv::Point before = hull_.back();
  for (const cv::Point corner : hull_) {
    twice_area += before.cross(corner);
    on_edges += std::gcd(corner.x - before.x, corner.y - before.y);
    before = corner;
  }
  return (std::abs(twice_area) + on_edges) / 2 + 1;
}

// Only the mask's own pixels are visited: a long, slanting animal fills little of its box.
const cv::Mat1f& Silhouette::depth() const {
  if (!depth_.empty()) return depth_;
  depth_.create(image_.size());
  std::fill_n(depth_[0], depth_.total(), 0);
  const Mask filled = fill_holes(mask_);
  has_no_holes_ = filled.size() == mask_.size();
  const int stride = image_.cols;
  const auto row_of = [&](const PixelRun& run) {
    return std::span(&depth_(cv::Point(run.begin, run.y) - window_.tl()), run.end - run.begin);
  };
  for (const PixelRun& run : filled) {
    const std::uint8_t* inside = &image_(cv::Point(run.begin, run.y) - window_.tl());
    float* row = row_of(run).data();
    for (int x = 0; x < run.end - run.begin; ++x) {
      const int enclosed = inside[x - 1] & inside[x + 1] & inside[x - stride] & inside[x + stride];
      row[x] = inside[x] == enclosed || inside[x] == 0 ? row[x - stride] + 1 : 0;
    }
  }
  for (const PixelRun& run : std::views::reverse(filled)) {
    for (float& value : row_of(run)) value = std::min(value, (&value)[stride] + 1);
  }
  for (const PixelRun& run : filled) {
    if (run.end - run.begin < 3) continue;
    spread_along_row(row_of(run));
    const float* deepest = std::to_address(std::ranges::max_element(row_of(run)));
    if (*deepest <= deepest_.depth) continue;
    deepest_ = {*deepest, static_cast<int>(deepest - depth_[0])};
  }
  return depth_;
}

Silhouette::Deepest Silhouette::deepest() const {
  std::ignore = depth();
  return deepest_;
}

double Silhouette::reach(cv::Point2d from, cv::Point2d direction) const {
  if (!holds(from)) return 0;
  // From a pixel of known depth, nothing nearer than that is outside.
  const bool can_stride = !depth_.empty() && has_no_holes_;
  double inside = 0;
  for (cv::Point2d next = from + direction; holds(next); next = from + (inside + 1) * direction) {
    inside += can_stride ? std::max(1.0F, depth_(cv::Point(next) - window_.tl())) : 1;
  }
  for (const double step : {0.5, 0.25, 0.125}) {
    if (holds(from + (inside + step) * direction)) inside += step;
  }
  return inside + 0.0625;
}

std::vector<Silhouette> pieces_of(const Mask& mask) {
  std::vector<Silhouette> pieces;
  for (Mask& region : connected_regions(mask)) pieces.emplace_back(std::move(region));
  std::ranges::stable_sort(pieces, std::greater(),
                           [](const Silhouette& piece) { return piece.shape().area_px; });
  return pieces;
}

}  // namespace fulmar
