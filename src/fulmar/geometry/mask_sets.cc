#include "fulmar/geometry/mask_sets.h"

#include <climits>
#include <numeric>
#include <utility>

namespace fulmar {

std::int64_t shared_area(const Mask& a, const Mask& b) {
  std::int64_t shared = 0;
  for (auto left = a.begin(), right = b.begin(); left != a.end() && right != b.end();) {
    if (left->y == right->y) {
      shared += std::max(0, std::min(left->end, right->end) - std::max(left->begin, right->begin));
    }
    ++(std::pair(left->y, left->end) < std::pair(right->y, right->end) ? left : right);
  }
  return shared;
}

Mask united(std::vector<PixelRun> runs) {
  std::ranges::stable_sort(runs);  // A merge sort, as they come in sorted stretches.
  Mask mask;
  for (const PixelRun& run : runs) {
    if (!mask.empty() && mask.back().y == run.y && mask.back().end >= run.begin) {
      mask.back().end = std::max(mask.back().end, run.end);
    } else {
      mask.push_back(run);
    }
  }
  return mask;
}

Mask transposed(const Mask& mask) {
  constexpr int kOutside = INT_MIN;
  const cv::Rect window = bounds(mask);
  std::vector<int> inside_since(window.width, kOutside);  // By column.
  std::vector<int> starts(window.width + 1);
  Mask finished;
  std::vector<int> above;
  std::vector<int> ends;
  std::vector<int> changes;
  auto run = mask.begin();
  for (int y = window.y; y <= window.br().y; ++y) {
    ends.clear();
    for (; run != mask.end() && run->y == y; ++run) {
      ends.push_back(run->begin - window.x);
      ends.push_back(run->end - window.x);
    }
    // The ends of two rows' runs, in order, enclose the columns in which the rows differ.
    changes.resize(above.size() + ends.size());
    std::ranges::merge(above, ends, changes.begin());
    for (std::size_t i = 0; i < changes.size(); i += 2) {
      for (int x = changes[i]; x < changes[i + 1]; ++x) {
        const int since =
            std::exchange(inside_since[x], inside_since[x] == kOutside ? y : kOutside);
        if (since == kOutside) continue;
        finished.push_back({window.x + x, since, y});
        ++starts[x + 1];
      }
    }
    std::swap(above, ends);
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Mask sorted(finished.size());
  for (const PixelRun& one : finished) sorted[starts[one.y - window.x]++] = one;
  return sorted;
}

}  // namespace fulmar
