#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace fulmar {

// SplitMix64. Its whole state is one number, so every particle or frame can own a stream, and
// results do not depend on threads. It also serves as the engine for <random>'s distributions.
class Random {
 public:
  using result_type = std::uint64_t;

  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(mix(mix(seed) + stream)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return UINT64_MAX; }
  result_type operator()() { return mix(state_ += 0x9e3779b97f4a7c15); }

  // In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>((*this)() >> 11) * 0x1p-53;
  }
  // In [0, count).
  std::uint64_t below(std::uint64_t count) { return (*this)() % count; }
  bool chance(double probability) { return uniform() < probability; }
  double normal(double mean = 0, double sd = 1) {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return mean + sd * radius * std::cos(uniform(0, 2 * std::numbers::pi));
  }
  std::int64_t poisson(double mean);

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace fulmar
