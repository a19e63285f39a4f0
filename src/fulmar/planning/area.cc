#include "fulmar/planning/area.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

constexpr std::size_t kMostCorners = 500;
constexpr double kFurthestCornerM = 200e3;  // The local plane's north is a degree or two off here.
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kFullTurn = 2 * std::numbers::pi;

double distance_between_segments_m(LocalPoint a, LocalPoint b, LocalPoint c, LocalPoint d) {
  if (cross(b - a, c - a) * cross(b - a, d - a) < 0 &&
      cross(d - c, a - c) * cross(d - c, b - c) < 0) {
    return 0;
  }
  return std::min({distance_to_segment_m(a, c, d), distance_to_segment_m(b, c, d),
                   distance_to_segment_m(c, a, b), distance_to_segment_m(d, a, b)});
}

bool contains(const LocalPolygon& polygon, LocalPoint point) {
  bool inside = false;
  LocalPoint from = polygon.back();
  for (const LocalPoint to : polygon) {
    if ((from.north_m > point.north_m) != (to.north_m > point.north_m) &&
        (cross(to - from, point - from) > 0) == (to.north_m > from.north_m)) {
      inside = !inside;
    }
    from = to;
  }
  return inside;
}

void check_corner_count(std::size_t count, std::string_view name) {
  if (count > kMostCorners) {
    throw UsageError("{} has {} corners, and the most is {}: simplify it", name, count,
                     kMostCorners);
  }
}

}  // namespace

double distance_to_segment_m(LocalPoint point, LocalPoint from, LocalPoint to) {
  const LocalPoint side = to - from;
  const double along = std::clamp(dot(point - from, side) / (dot(side, side) + 1e-12), 0.0, 1.0);
  return length(point - from - side * along);
}

std::vector<GeoPoint> to_corners(std::span<const double> numbers, std::string_view name) {
  if (numbers.size() % 2 != 0) {
    throw UsageError("{} has {} numbers, but each corner needs a latitude and a longitude", name,
                     numbers.size());
  }
  std::vector<GeoPoint> corners;
  for (std::size_t index = 0; index < numbers.size(); index += 2) {
    corners.push_back({numbers[index], numbers[index + 1]});
  }
  return corners;
}

LocalPolygon to_polygon(std::span<const GeoPoint> corners, const LocalFrame& frame,
                        std::string_view name) {
  check_corner_count(corners.size(), name);
  LocalPolygon polygon;
  for (const GeoPoint corner : corners) {
    if (!(std::abs(corner.latitude) <= 90 && std::abs(corner.longitude) <= 360)) {
      throw UsageError("{}: {}, {} is no latitude and longitude in degrees", name, corner.latitude,
                       corner.longitude);
    }
    const LocalPoint point = frame.to_local(corner);
    if (!(length(point) <= kFurthestCornerM)) {
      throw UsageError("{}: the corner {}, {} is {:.0f} km from the work. Latitude comes first",
                       name, corner.latitude, corner.longitude, length(point) / 1000);
    }
    if (polygon.empty() || length(point - polygon.back()) > 0.01) polygon.push_back(point);
  }
  if (polygon.size() > 1 && length(polygon.front() - polygon.back()) <= 0.01) polygon.pop_back();
  const std::size_t count = polygon.size();
  if (count < 3) throw UsageError("{} needs at least three corners, and has {}", name, count);
  for (std::size_t first = 0; first < count; ++first) {
    for (std::size_t second = first + 2; second < count - (first == 0 ? 1 : 0); ++second) {
      if (distance_between_segments_m(polygon[first], polygon[first + 1], polygon[second],
                                      polygon[(second + 1) % count]) < 0.001) {
        throw UsageError("{} crosses itself: the side from corner {} meets that from corner {}",
                         name, first + 1, second + 1);
      }
    }
  }
  return polygon;
}

Area::Area(std::vector<LocalPolygon> within, std::vector<LocalPolygon> keep_out, double margin_m)
    : within_(std::move(within)), keep_out_(std::move(keep_out)), margin_m_(margin_m) {
  for (const auto* polygons : {&within_, &keep_out_}) {
    for (const LocalPolygon& polygon : *polygons) {
      for (std::size_t corner = 0; corner < polygon.size(); ++corner) {
        sides_.emplace_back(polygon[corner], polygon[(corner + 1) % polygon.size()]);
      }
    }
  }
  check_corner_count(sides_.size(), "the area with its keep-out zones");
  south_west_ = {-kInfinity, -kInfinity};
  north_east_ = {kInfinity, kInfinity};
  for (const LocalPolygon& polygon : within_) {
    for (const auto axis : {&LocalPoint::east_m, &LocalPoint::north_m}) {
      const auto [low, high] = std::ranges::minmax(polygon, {}, axis);
      south_west_.*axis = std::max(south_west_.*axis, low.*axis);
      north_east_.*axis = std::min(north_east_.*axis, high.*axis);
    }
  }
  // An octagon round each corner, wide enough that its sides keep the margin too.
  for (const auto& [corner, next] : sides_) {
    for (int eighth = 0; eighth < 8; ++eighth) {
      const LocalPoint node = corner + towards(eighth * kFullTurn / 8, 1.1 * margin_m);
      if (is_safe(node)) nodes_.push_back(node);
    }
  }
  seen_from_.resize(nodes_.size());
  for (int from = 0; from < std::ssize(nodes_); ++from) {
    for (int to = 0; to < from; ++to) {
      if (!keeps_away(nodes_[from], nodes_[to], 0.9 * margin_m)) continue;
      seen_from_[from].push_back(to);
      seen_from_[to].push_back(from);
    }
  }
}

Area Area::narrowed(const LocalPolygon& polygon) const {
  std::vector<LocalPolygon> within = within_;
  within.push_back(polygon);
  return {std::move(within), keep_out_, margin_m_};
}

double Area::clearance_m(LocalPoint point) const {
  double nearest_m = kInfinity;
  for (const auto& [from, to] : sides_) {
    nearest_m = std::min(nearest_m, distance_to_segment_m(point, from, to));
  }
  const auto holds_point = [&](const LocalPolygon& polygon) { return contains(polygon, point); };
  return std::ranges::all_of(within_, holds_point) && std::ranges::none_of(keep_out_, holds_point)
             ? nearest_m
             : -nearest_m;
}

bool Area::keeps_away(LocalPoint from, LocalPoint to, double distance_m) const {
  const LocalPoint way = to - from;
  const double beside = distance_m * length(way);
  return std::ranges::all_of(sides_, [&](const auto& side) {
    const auto [low, high] =
        std::minmax({cross(way, side.first - from), cross(way, side.second - from)});
    return low > beside || high < -beside ||
           distance_between_segments_m(from, to, side.first, side.second) >= distance_m;
  });
}

bool Area::is_clear(LocalPoint from, LocalPoint to) const {
  const double here_m = clearance_m(from);
  return here_m > 0 && keeps_away(from, to, std::min(0.9 * margin_m_, 0.95 * here_m));
}

std::optional<LocalPoint> Area::nearest_safe(LocalPoint point) const {
  constexpr int bearings = 32;
  const double here_m = clearance_m(point);
  if (here_m >= margin_m_) return point;
  for (int ring = 1; ring <= 32; ++ring) {
    const double radius_m = margin_m_ - here_m + ring * margin_m_ / 8;
    for (int index = 0; index < bearings; ++index) {
      const LocalPoint near = point + towards(index * kFullTurn / bearings, radius_m);
      if (is_safe(near) && (here_m <= 0 || is_clear(point, near))) return near;
    }
  }
  return std::nullopt;
}

std::vector<LocalPoint> Area::route(LocalPoint from, LocalPoint to) const {
  if (!is_safe(to)) return {};
  if (clearance_m(from) < margin_m_ / 3) {  // First away from the side.
    const auto refuge = nearest_safe(from);
    std::vector<LocalPoint> way = refuge ? route(*refuge, to) : std::vector<LocalPoint>();
    if (!way.empty()) way.insert(way.begin(), *refuge);
    return way;
  }
  if (is_clear(from, to)) return {to};

  // Dijkstra's search, outwards from the goal.
  const int count = static_cast<int>(nodes_.size());
  std::vector<double> remaining_m(count, kInfinity);
  std::vector<int> next(count, -1);
  std::vector<int> open(count);
  for (int node = 0; node < count; ++node) {
    open[node] = node;
    if (keeps_away(nodes_[node], to, 0.9 * margin_m_))
      remaining_m[node] = length(to - nodes_[node]);
  }
  int first = -1;
  double shortest_m = kInfinity;
  while (!open.empty()) {
    const int node = std::ranges::min(open, {}, [&](int each) { return remaining_m[each]; });
    if (remaining_m[node] >= shortest_m) break;
    std::erase(open, node);
    const double total_m = remaining_m[node] + length(nodes_[node] - from);
    if (total_m < shortest_m && is_clear(from, nodes_[node])) {
      first = node;
      shortest_m = total_m;
    }
    for (const int other : seen_from_[node]) {
      const double via_m = remaining_m[node] + length(nodes_[other] - nodes_[node]);
      if (via_m >= remaining_m[other]) continue;
      remaining_m[other] = via_m;
      next[other] = node;
    }
  }
  std::vector<LocalPoint> way;
  for (int node = first; node >= 0; node = next[node]) way.push_back(nodes_[node]);
  if (!way.empty()) way.push_back(to);
  return way;
}

}  // namespace fulmar
