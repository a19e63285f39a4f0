#include "fulmar/ecology/transect.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "fulmar/ecology/interval.h"

namespace fulmar {
namespace {

constexpr std::size_t kMostLayers = 16;
constexpr std::size_t kParcelsInLayer = 6;
constexpr double kLeastKept = 0.6;

// Adds amount * sqrt(2) * cos(k * angle) to wave k, by Chebyshev's recurrence.
void add_to_waves(std::vector<double>& waves, double cosine, double amount) {
  double before = amount * std::numbers::sqrt2;
  double current = before * cosine;
  for (double& wave : waves) {
    wave += current;
    before = std::exchange(current, 2 * cosine * current - before);
  }
}

}  // namespace

Transect::Transect(const Bin& bin, std::span<const Parcel> parcels) : bin_(bin), parcels_(parcels) {
  double before = 0;
  bool has_depths = true;
  for (const std::size_t index : bin.parcels) {
    const Parcel& parcel = parcels[index];
    shares_.push_back(parcel.weight * parcel.volume_l / bin.weighted_volume_l);
    cosines_.push_back(std::cos(std::numbers::pi * (before + shares_.back() / 2)));
    before += shares_.back();
    has_depths &= parcel.depth_m.has_value();
  }
  if (const int layers = std::min(kMostLayers, bin.parcels.size() / kParcelsInLayer);
      has_depths && layers > 1) {
    divide_by_depth(layers);
    if (kept_.front() >= kLeastKept) return;
  }
  divide_by_depth(1);
}

void Transect::divide_by_depth(int layer_count) {
  const std::size_t count = bin_.parcels.size();
  const auto depth = [&](std::size_t index) { return parcels_[index].depth_m.value_or(0); };
  const auto [top, bottom] = std::ranges::minmax(bin_.parcels, {}, depth);
  const double thickness = (depth(bottom) - depth(top) + 1e-6) / layer_count;
  kept_.assign(std::min<std::size_t>(kMostWaves, count - 1), 1);
  layer_means_.assign(layer_count, std::vector<double>(kept_.size()));
  layers_.resize(count);
  std::vector<double> layer_shares(layer_count);
  for (std::size_t place = 0; place < count; ++place) {
    layers_[place] =
        std::min<int>(layer_count - 1, (depth(bin_.parcels[place]) - depth(top)) / thickness);
    layer_shares[layers_[place]] += shares_[place];
  }
  for (std::size_t place = 0; place < count; ++place) {
    add_to_waves(layer_means_[layers_[place]], cosines_[place],
                 shares_[place] / layer_shares[layers_[place]]);
  }
  for (int layer = 0; layer < layer_count; ++layer) {
    for (std::size_t wave = 0; wave < kept_.size(); ++wave) {
      kept_[wave] -= layer_shares[layer] * std::pow(layer_means_[layer][wave], 2);
    }
  }
}

std::vector<double> Transect::waves(const ParcelCounts& counts, double linger) const {
  const double stays = std::max(1.0, bin_.parcels.size() / linger - 1);
  std::vector<double> sums(std::min<std::size_t>(kept_.size(), stays));
  std::vector<double> layer_counts(layer_means_.size());
  for (const auto& [parcel, count] : counts) {
    const auto place = std::ranges::lower_bound(bin_.parcels, parcel) - bin_.parcels.begin();
    add_to_waves(sums, cosines_[place], count * parcels_[parcel].weight);
    layer_counts[layers_[place]] += count * parcels_[parcel].weight;
  }
  std::vector<double> amplitudes;
  for (std::size_t wave = 0; wave < sums.size(); ++wave) {
    if (kept_[wave] < kLeastKept) continue;
    for (std::size_t layer = 0; layer < layer_counts.size(); ++layer) {
      sums[wave] -= layer_counts[layer] * layer_means_[layer][wave];
    }
    amplitudes.push_back(sums[wave] / std::sqrt(kept_[wave]));
  }
  return amplitudes;
}

}  // namespace fulmar
