#include "fulmar/tracking/link.h"

#include <algorithm>
#include <numeric>

namespace fulmar {
namespace {

constexpr double kStrangersInReach = 0.1;  // Of any size; few of them are of the right one.
constexpr double kLeastReachPx = 30;

bool are_alike(const Shape& a, const Shape& b) {
  const double larger = std::max(a.esd_px(), b.esd_px());
  return std::abs(a.esd_px() - b.esd_px()) <= 0.12 * larger + 0.3;
}

std::vector<Shape> largest(std::span<const Shape> shapes) {
  std::vector<Shape> chosen(std::min<std::size_t>(shapes.size(), 16));
  std::ranges::partial_sort_copy(shapes, chosen, std::greater(), &Shape::area_px, &Shape::area_px);
  return chosen;
}

// The flow: a shift on which enough of the largest objects agree.
cv::Point2d common_shift(std::span<const Shape> before, std::span<const Shape> after) {
  const std::vector<Shape> earlier = largest(before);
  const std::vector<Shape> later = largest(after);
  std::vector<cv::Point2d> shifts;
  for (const Shape& from : earlier) {
    for (const Shape& to : later) {
      if (are_alike(from, to)) shifts.emplace_back(to.x_px - from.x_px, to.y_px - from.y_px);
    }
  }
  cv::Point2d best;
  std::ptrdiff_t most_votes = std::max<std::ptrdiff_t>(2, std::ssize(earlier) / 4);
  for (const cv::Point2d shift : shifts) {
    const double tolerance_squared = std::min(25 + 0.005 * shift.dot(shift), 400.0);
    const auto votes = std::ranges::count_if(shifts, [&](cv::Point2d other) {
      return (other - shift).dot(other - shift) < tolerance_squared;
    });
    if (votes <= most_votes) continue;
    most_votes = votes;
    best = shift;
  }
  return best;
}

}  // namespace

std::vector<int> link_objects(std::span<const Shape> before, std::span<const Shape> after,
                              double area_px) {
  std::vector<int> links(after.size(), -1);
  if (before.empty() || after.empty()) return links;
  const double crowd_reach =
      std::sqrt(kStrangersInReach * area_px / std::numbers::pi / before.size());
  std::vector<int> by_row(before.size());
  std::iota(by_row.begin(), by_row.end(), 0);
  const auto row_of = [&](int index) { return before[index].y_px; };
  std::ranges::sort(by_row, {}, row_of);

  std::vector<std::tuple<double, int, int>> pairs;
  const auto add_pairs = [&](cv::Point2d shift, double farthest) {
    for (int to = 0; to < std::ssize(after); ++to) {
      const double size = after[to].esd_px();
      const double reach = std::min(
          farthest, std::max(size, std::min(std::max(3 * size, kLeastReachPx), crowd_reach)));
      const cv::Point2d place = cv::Point2d(after[to].x_px, after[to].y_px) - shift;
      for (auto from = std::ranges::lower_bound(by_row, place.y - reach, {}, row_of);
           from != by_row.end() && row_of(*from) <= place.y + reach; ++from) {
        const cv::Point2d miss = place - cv::Point2d(before[*from].x_px, before[*from].y_px);
        if (miss.dot(miss) > reach * reach || !are_alike(before[*from], after[to])) continue;
        pairs.emplace_back(miss.dot(miss), *from, to);
      }
    }
  };
  add_pairs(common_shift(before, after), INFINITY);
  add_pairs({}, 1);  // What sticks to the window does not follow the flow.
  std::ranges::sort(pairs);
  std::vector<bool> taken(before.size());
  for (const auto& [distance, from, to] : pairs) {
    if (taken[from] || links[to] >= 0) continue;
    taken[from] = true;
    links[to] = from;
  }
  return links;
}

}  // namespace fulmar
