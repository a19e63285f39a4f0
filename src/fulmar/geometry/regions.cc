#include "fulmar/geometry/regions.h"

#include <numeric>

#include "fulmar/core/angles.h"

namespace fulmar {

DisjointSets::DisjointSets(std::size_t count) : parents_(count) {
  std::iota(parents_.begin(), parents_.end(), 0);
}

std::vector<Mask> connected_regions(const Mask& mask, const RegionOptions& options) {
  const int reach = options.diagonals_connect ? 0 : 1;
  DisjointSets sets(mask.size());
  std::size_t first_above = 0;
  for (std::size_t index = 0; index < mask.size(); ++index) {
    const PixelRun& run = mask[index];
    while (std::pair(mask[first_above].y, mask[first_above].end) <
           std::pair(run.y - 1, run.begin + reach)) {
      ++first_above;
    }
    for (auto above = first_above; mask[above].y < run.y && mask[above].begin + reach <= run.end;
         ++above) {
      sets.join(above, index);
    }
  }
  struct Tally {
    int area_px = 0;
    int runs = 0;
    std::size_t region = 0;
  };
  std::vector<Tally> tallies(mask.size());
  for (std::size_t index = 0; index < mask.size(); ++index) {
    Tally& tally = tallies[sets.root(index)];
    tally.area_px += mask[index].end - mask[index].begin;
    ++tally.runs;
  }
  std::vector<Mask> regions;
  for (std::size_t index = 0; index < mask.size(); ++index) {
    const std::size_t root = sets.root(index);
    Tally& tally = tallies[root];
    if (tally.area_px < options.min_area_px) continue;
    if (root == index) {
      tally.region = regions.size();
      regions.emplace_back().reserve(tally.runs);
    }
    regions[tally.region].push_back(mask[index]);
  }
  return regions;
}

bool has_one_run_a_row(const Mask& mask) {
  return std::ranges::adjacent_find(mask, {}, &PixelRun::y) == mask.end();
}

Mask fill_holes(Mask mask) {
  if (has_one_run_a_row(mask)) return mask;
  const cv::Rect box = bounds(mask);
  Mask gaps;  // Within the box and one pixel around it, so the outside is the first region.
  auto run = mask.begin();
  for (int y = box.y - 1; y <= box.br().y; ++y) {
    int begin = box.x - 1;
    for (; run != mask.end() && run->y == y; ++run) {
      if (run->begin > begin) gaps.push_back({y, begin, run->begin});
      begin = run->end;
    }
    gaps.push_back({y, begin, box.br().x + 1});
  }
  const Mask outside = std::move(connected_regions(gaps, {.diagonals_connect = false}).front());
  mask.clear();
  for (std::size_t index = 1; index < outside.size(); ++index) {
    if (outside[index].y != outside[index - 1].y) continue;
    mask.push_back({outside[index].y, outside[index - 1].end, outside[index].begin});
  }
  return mask;
}

bool is_solid(const Shape& shape) {
  return shape.minor_px > 0.35 * shape.major_px &&
         shape.area_px > 0.95 * std::numbers::pi / 4 * shape.major_px * shape.minor_px;
}

double distance_outside(const Shape& shape, double x, double y) {
  const double angle = shape.angle_deg * kDegree;
  x -= shape.x_px;
  y -= shape.y_px;
  const double radii = std::hypot((x * std::cos(angle) + y * std::sin(angle)) / shape.major_px,
                                  (y * std::cos(angle) - x * std::sin(angle)) / shape.minor_px) *
                       2;
  return radii > 0 ? std::hypot(x, y) * (1 - 1 / radii) : -shape.minor_px / 2;
}

}  // namespace fulmar
