#include "fulmar/planning/unsearched_water.h"

#include <algorithm>
#include <array>

namespace fulmar {
namespace {

constexpr int kBands = 4;  // Of depth. A level pass searches only its own.
constexpr double kMostSquaresAcross = 64;
constexpr double kReach = 1.5;  // In swaths: nothing is noticed from further away.

// The chance to notice a patch, by its squared distance from the track in units of the reach.
float notice(float remoteness) {
  const float near = std::max(0.0F, 1 - remoteness);
  return near * near * (3 - 2 * near);
}

}  // namespace

// Calls visit(square, chance to notice) for the squares near a line.
template <class Visit>
void UnsearchedWater::for_each_square(LocalPoint from, LocalPoint to, Visit visit) const {
  const double reach = kReach * swath_m_ / square_m_;
  const LocalPoint start = (from - corner_) * (1 / square_m_);
  const LocalPoint way = (to - from) * (1 / square_m_);
  const auto span = [&](double first, double step, int count) {
    return std::pair<int, int>(
        std::clamp<double>(first + std::min(step, 0.0) - reach + 1, 0, count),
        std::clamp<double>(first + std::max(step, 0.0) + reach + 1, 0, count));
  };
  const auto [first_column, end_column] = span(start.east_m, way.east_m, columns_);
  const auto [first_row, end_row] = span(start.north_m, way.north_m, rows_);
  const LocalPoint share_per_square = way * (1 / (dot(way, way) + 1e-9));
  const double per_reach = 1 / squared(reach);
  for (int row = first_row; row < end_row; ++row) {
    for (int column = first_column; column < end_column; ++column) {
      LocalPoint apart = LocalPoint{1.0 * column, 1.0 * row} - start;
      apart = apart - way * std::min(std::max(dot(apart, share_per_square), 0.0), 1.0);
      visit(row * columns_ + column, notice(static_cast<float>(dot(apart, apart) * per_reach)));
    }
  }
}

LocalPoint UnsearchedWater::middle_of(int square) const {
  const auto [row, column] = std::div(square, columns_);
  return corner_ + LocalPoint{column * square_m_, row * square_m_};
}

UnsearchedWater::UnsearchedWater(const DriftingMap& map, const Kernel& kernel, const Area& area,
                                 double top_m, double bottom_m, double swath_m) {
  const LocalPoint size = area.north_east() - area.south_west();
  // In a vast area the squares grow, and the swath with them: the search is then only coarser.
  square_m_ = std::max(0.5 * swath_m, std::max(size.east_m, size.north_m) / kMostSquaresAcross);
  swath_m_ = std::max(swath_m, square_m_);
  corner_ = area.south_west() - LocalPoint{swath_m_, swath_m_};
  columns_ = static_cast<int>((size.east_m + 2 * swath_m_) / square_m_) + 2;
  rows_ = static_cast<int>((size.north_m + 2 * swath_m_) / square_m_) + 2;

  using Bands = std::array<float, kBands>;
  struct Sampled {
    Bands freshness = {};
    LocalPoint position;
  };
  std::vector<Sampled> sampled(columns_ * rows_);
  for (const WaterCell& cell : map.cells().all()) {
    const LocalPoint place = (cell.position - corner_) * (1 / square_m_) + LocalPoint{0.5, 0.5};
    if (place.east_m < 0 || place.east_m >= columns_ || place.north_m < 0 ||
        place.north_m >= rows_) {
      continue;
    }
    const double age_s = map.time() - cell.time;
    // Patches stray with the searched water, so a search stays good much longer than a position.
    const double freshness =
        1 / (1 + 0.08 * kernel.displacement_variance_m2(age_s) / squared(swath_m_) +
             std::abs(age_s) / (2 * kernel.memory_s));
    const int band = std::clamp<double>(kBands * (cell.depth_m - top_m) / (bottom_m - top_m + 1e-6),
                                        0, kBands - 1);
    Sampled& square =
        sampled[static_cast<int>(place.north_m) * columns_ + static_cast<int>(place.east_m)];
    square.freshness[band] = static_cast<float>(freshness);  // Later cells are fresher.
    square.position = cell.position;
  }
  std::vector<Bands> noticed(sampled.size());
  for (const auto& [freshness, position] : sampled) {
    if (freshness == Bands{}) continue;
    for_each_square(position, position, [&](int square, float chance) {
      for (int band = 0; band < kBands; ++band) {
        noticed[square][band] = std::max(noticed[square][band], chance * freshness[band]);
      }
    });
  }
  missed_.resize(noticed.size());
  for (int square = 0; square < std::ssize(missed_); ++square) {
    for (const float chance : noticed[square]) missed_[square] += (1 - chance) / kBands;
    // A patch that lies outside still reaches in, but only its edge can be sampled.
    const double outside = std::max(0.0, -area.clearance_m(middle_of(square))) / swath_m_;
    missed_[square] *= static_cast<float>(std::max(0.0, 1 - outside));
  }
}

void UnsearchedWater::favour_far_from(LocalPoint home, double share) {
  const double across_m = std::hypot(columns_, rows_) * square_m_;
  for (int square = 0; square < std::ssize(missed_); ++square) {
    const double far = length(middle_of(square) - home) / across_m;
    missed_[square] *= static_cast<float>(std::max(0.0, 1 + share * (far - 0.5)));
  }
}

double UnsearchedWater::gain_m(LocalPoint from, LocalPoint to) const {
  constexpr double swaths_searched = 2 * kReach * 0.686;  // The integral of `notice` across a line.
  float sum = 0;
  for_each_square(from, to, [&](int square, float chance) { sum += chance * missed_[square]; });
  return sum * squared(square_m_) / (swaths_searched * swath_m_);
}

void UnsearchedWater::sweep(LocalPoint from, LocalPoint to) {
  for_each_square(from, to, [&](int square, float chance) { missed_[square] *= 1 - chance; });
}

std::vector<LocalPoint> UnsearchedWater::freshest(int count) const {
  std::vector<std::pair<double, int>> ranked;
  for (int row = 2; row < rows_ - 2; row += 3) {
    for (int column = 2; column < columns_ - 2; column += 3) {
      const LocalPoint middle = middle_of(row * columns_ + column);
      ranked.emplace_back(-gain_m(middle, middle), row * columns_ + column);
    }
  }
  std::ranges::sort(ranked);
  std::vector<LocalPoint> points;
  for (const auto& [loss, square] : ranked) {
    if (std::ssize(points) == count) break;
    const LocalPoint middle = middle_of(square);
    if (std::ranges::all_of(points,
                            [&](auto other) { return length(other - middle) > 4 * swath_m_; })) {
      points.push_back(middle);
    }
  }
  return points;
}

}  // namespace fulmar
