#include "fulmar/imaging/fragments.h"

#include <algorithm>
#include <optional>

#include "fulmar/geometry/regions.h"

namespace fulmar {
namespace {

// Chosen on the validation crops of the National Data Science Bowl.
constexpr double kLeastReachPx = 5;
constexpr double kReachPerLength = 0.22;
constexpr double kWidestReachPx = 28;
constexpr double kTouchingPx = 3;
constexpr double kFaintShare = 0.7;
constexpr double kStrongContrast = 0.6;
constexpr double kWholePx = 120;
constexpr double kWholeContrast = 0.25;

struct Piece {
  const Mask* mask = nullptr;
  cv::Rect box;
  int reach_px = 0;
  float peak = 0;  // These two are filled in only for pieces that have a neighbour.
  bool solid = false;
};

// The least distance from a mask to a piece if it is within the piece's reach, in empty pixels. Any
// distance that counts as touching ends the search.
std::optional<double> gap_between(const Mask& mask, const Piece& piece) {
  int reach = piece.reach_px;
  int least = reach * reach + 1;
  const Mask& other = *piece.mask;
  auto first = other.begin();
  for (const PixelRun& run : mask) {
    if (run.end + reach < piece.box.x || run.begin - reach > piece.box.br().x) continue;
    while (first != other.end() && first->y < run.y - reach - 1) ++first;
    for (auto near = first; near != other.end() && near->y <= run.y + reach + 1; ++near) {
      const int across =
          std::clamp(std::max(near->begin - run.end, run.begin - near->end), 0, reach + 1);
      const int down = std::max(std::abs(near->y - run.y) - 1, 0);
      least = std::min(least, across * across + down * down);
    }
    if (least <= kTouchingPx * kTouchingPx) break;
    while (reach * reach > least) --reach;
  }
  return least <= piece.reach_px * piece.reach_px ? std::optional(std::sqrt(least)) : std::nullopt;
}

// Whether the smaller piece is a part of the larger, given the gap between them.
bool belongs(const Piece& large, const Piece& small, double gap_px) {
  const bool is_faint = small.peak < kFaintShare * large.peak;
  if (large.solid && small.solid) return is_faint && gap_px <= kTouchingPx;
  if (gap_px <= kTouchingPx) return true;
  if (is_whole_organism(static_cast<double>(area(*small.mask)), small.peak)) return false;
  if (is_faint) return true;
  return !large.solid && std::min(small.peak, large.peak) < kStrongContrast;
}

}  // namespace

int joining_reach_px(cv::Rect box) {
  const double length_px = std::max(box.width, box.height);
  return static_cast<int>(std::min(kLeastReachPx + kReachPerLength * length_px, kWidestReachPx));
}

bool is_whole_organism(double area_px, double contrast) {
  return area_px >= kWholePx && contrast >= kWholeContrast;
}

std::vector<Mask> join_fragments(std::vector<Mask> regions,
                                 const std::function<float(const Mask&)>& peak_of) {
  std::vector<Piece> pieces;
  pieces.reserve(regions.size());
  for (const Mask& region : regions) {
    const cv::Rect box = bounds(region);
    pieces.push_back({&region, box, joining_reach_px(box)});
  }
  const auto describe = [&](Piece& piece) {
    if (piece.peak > 0) return;
    piece.peak = peak_of(*piece.mask);
    piece.solid = is_solid(shape_of(fill_holes(*piece.mask)));
  };
  DisjointSets groups(regions.size());
  // Regions come in order of their top rows.
  for (std::size_t one = 0; one < pieces.size(); ++one) {
    for (auto other = one + 1;
         other < pieces.size() && pieces[other].box.y <= pieces[one].box.br().y + kWidestReachPx;
         ++other) {
      const int apart_px = std::max(pieces[other].box.x - pieces[one].box.br().x,
                                    pieces[one].box.x - pieces[other].box.br().x);
      if (apart_px > kWidestReachPx) continue;
      const bool first_is_larger = pieces[one].box.area() >= pieces[other].box.area();
      Piece& large = pieces[first_is_larger ? one : other];
      Piece& small = pieces[first_is_larger ? other : one];
      if ((widened(large.box, large.reach_px + 1) & small.box).empty()) continue;
      const auto gap_px = gap_between(*small.mask, large);
      if (!gap_px) continue;
      describe(large);
      describe(small);
      if (belongs(large, small, *gap_px)) groups.join(one, other);
    }
  }
  std::vector<bool> has_grown(regions.size());
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const std::size_t root = groups.root(index);
    if (root == index) continue;
    regions[root].insert(regions[root].end(), regions[index].begin(), regions[index].end());
    regions[index].clear();
    has_grown[root] = true;
  }
  for (std::size_t index = 0; index < regions.size(); ++index) {
    if (has_grown[index]) std::ranges::sort(regions[index]);
  }
  std::erase_if(regions, [](const Mask& region) { return region.empty(); });
  return regions;
}

}  // namespace fulmar
