#include "fulmar/mapping/learn_kernel.h"

#include <algorithm>
#include <array>
#include <map>

#include "fulmar/ocean/robust.h"

namespace fulmar {
namespace {

constexpr std::size_t kBlockSize = 64;
constexpr std::size_t kMostBlocks = 64;
constexpr double kProbe = 0.25;  // In the logarithm of a scale, like the next.
constexpr double kLongestStep = 0.6;

struct Scale {
  double Kernel::* value;
  double prior_log_sd;
};
constexpr std::array<Scale, 5> kScales{{{&Kernel::sd, 0.5},
                                        {&Kernel::horizontal_m, 0.5},
                                        {&Kernel::vertical_m, 0.5},
                                        {&Kernel::twilight_m, 1.2},
                                        {&Kernel::nugget, 1.2}}};

struct Block {
  std::span<Measurement> measurements;
  double weight = 1;
};

// A vehicle that seeks hotspots samples them far more than their share of the water. Left alone,
// that would raise the mean and the sd everywhere. So a crowded box counts only as a few cells.
void weigh_by_crowding(std::vector<Block>& blocks, const Kernel& kernel) {
  const auto box_of = [&](const Measurement& measurement) {
    const FieldPoint& point = measurement.point;
    return std::array{std::floor(2 * point.position.east_m / kernel.horizontal_m),
                      std::floor(2 * point.position.north_m / kernel.horizontal_m),
                      std::floor(2 * point.depth_m / kernel.vertical_m)};
  };
  std::map<std::array<double, 3>, int> crowds;
  for (const Block& block : blocks) {
    for (const Measurement& each : block.measurements) ++crowds[box_of(each)];
  }
  std::vector<double> sizes;
  sizes.reserve(crowds.size());
  for (const auto& [box, size] : crowds) sizes.push_back(size);
  const double usual = robust_summary(sizes).median;
  for (Block& block : blocks) {
    block.weight = 0;
    for (const Measurement& each : block.measurements) {
      block.weight += std::min(1.0, usual / crowds[box_of(each)]) / std::ssize(block.measurements);
    }
  }
}

// Halves the measurements along their widest axis, in units of the kernel's scales.
void split_into_blocks(std::span<Measurement> all, const Kernel& kernel,
                       std::vector<Block>& blocks) {
  if (all.size() <= kBlockSize) {
    blocks.push_back({all});
    return;
  }
  const auto along = [&](int axis) {
    return [&kernel, axis](const Measurement& measurement) {
      const FieldPoint& point = measurement.point;
      if (axis == 2) return point.depth_m / kernel.vertical_m;
      return (axis == 0 ? point.position.east_m : point.position.north_m) / kernel.horizontal_m;
    };
  };
  const int widest = std::ranges::max({0, 1, 2}, {}, [&](int axis) {
    const auto [low, high] = std::ranges::minmax_element(all, {}, along(axis));
    return along(axis)(*high) - along(axis)(*low);
  });
  const std::size_t half = all.size() / 2;
  std::ranges::nth_element(all, all.begin() + static_cast<std::ptrdiff_t>(half), {}, along(widest));
  split_into_blocks(all.first(half), kernel, blocks);
  split_into_blocks(all.subspan(half), kernel, blocks);
}

struct Score {
  double log_posterior;
  double best_mean;
};

Score score(const Kernel& kernel, const Kernel& expected, const std::vector<Block>& blocks) {
  LocalProcess::Likelihood sum{.curvature = 1};  // A weak hold on the mean.
  const std::size_t stride = (blocks.size() + kMostBlocks - 1) / kMostBlocks;
  for (std::size_t block = 0; block < blocks.size(); block += stride) {
    const auto [measurements, weight] = blocks[block];
    const auto [value, slope, curvature] = LocalProcess(kernel, measurements).likelihood();
    sum = {sum.value + weight * value, sum.slope + weight * slope,
           sum.curvature + weight * curvature};
  }
  for (const auto [value, prior_log_sd] : kScales) {
    sum.value -= squared(std::log(kernel.*value / expected.*value) / prior_log_sd) / 2;
  }
  return {sum.value + squared(sum.slope) / (2 * sum.curvature),
          kernel.mean + sum.slope / sum.curvature};
}

}  // namespace

Kernel learn_kernel(Kernel kernel, const Kernel& expected, std::vector<Measurement> measurements) {
  if (measurements.empty()) return kernel;
  std::vector<Block> blocks;
  split_into_blocks(measurements, kernel, blocks);
  weigh_by_crowding(blocks, kernel);
  Score best = score(kernel, expected, blocks);
  for (const Scale& scale : kScales) {
    const Kernel start = kernel;
    const double middle = best.log_posterior;
    const auto try_step = [&](double step) {
      Kernel trial = start;
      trial.*scale.value *= std::exp(step);
      const Score result = score(trial, expected, blocks);
      if (result.log_posterior > best.log_posterior) {
        best = result;
        kernel = trial;
      }
      return result.log_posterior;
    };
    const double lower = try_step(-kProbe);
    const double higher = try_step(kProbe);
    const double curvature = std::max(2 * middle - lower - higher, 1e-9);
    try_step(std::clamp(kProbe * (higher - lower) / (2 * curvature), -kLongestStep, kLongestStep));
  }
  kernel.mean = best.best_mean;
  kernel.nugget = std::max(kernel.nugget, 0.03 * kernel.sd);  // Keeps floats well conditioned.
  return kernel;
}

}  // namespace fulmar
