#pragma once

// The loops that touch every pixel, vectorised for the processor at hand when the program starts.
//
// They work in "levels": 16-bit grey values, the mean of a pixel's channels times 192 for 8-bit
// pixels and times 3/4 for 16-bit ones. The mean is less noisy than any one channel, and the scale
// leaves room for a frame that is brighter than its background.

#include <array>
#include <cstddef>
#include <cstdint>

namespace fulmar {

using Level = std::uint16_t;
inline constexpr double kLevelsPer8BitStep = 192;
inline constexpr double kLevelsPer16BitStep = 0.75;

// A stretch of one image row.
struct PixelSpan {
  const void* data = nullptr;
  std::size_t count = 0;
  bool colour = false;  // Three interleaved channels, or else one.
  bool deep = false;    // 16 bits a channel, or else 8.
};

void to_levels(PixelSpan pixels, Level* levels);

// A distance that grows with the light: max(floor, offset + slope * level, share * level).
struct Margin {
  double floor = 0;
  double offset = 0;
  double slope = 0;  // Below 1.
  double share = 0;  // Below 1.

  [[nodiscard]] double at(double level) const;
};

struct ForegroundRule {
  double gain = 1;  // The frame's brightness over its background's; below 2.
  Margin margin;
  bool bright_objects = false;
};

// The fused pass. A pixel is foreground if it differs from `gain * background` by more than the
// margin, on the objects' side. A background of 0 marks a pixel to ignore. Writes the first column
// of each foreground run and the column after its last, and returns how many numbers that made.
// `edges` needs room for `pixels.count + 1`.
std::size_t find_runs(PixelSpan pixels, const Level* background, const ForegroundRule& rule,
                      int* edges);

// How far each level lies on the objects' side of `gain * background`: in levels for bright
// objects, and as a share of the light for dark ones. An ignored pixel gives 0.
void to_contrast(const Level* levels, const Level* background, std::size_t count,
                 const ForegroundRule& rule, float* contrast);

struct Excess {
  float sum = 0;
  float highest = 0;
  std::size_t count = 0;
};

// Of the values that are at least `floor`.
Excess excess_over(const float* values, std::size_t count, float floor);

inline constexpr std::size_t kKeyframeCount = 7;

struct CombineRule {
  std::array<double, kKeyframeCount> gains{};  // At most 1: they even out flicker.
  Margin tolerance;
  bool bright_objects = false;
};

// What each pixel shows when no object is in the way. It starts from the keyframes' median. If that
// lies on the objects' side of `smooth`, the light expected there, something slow may have covered
// the pixel most of the time, so it moves towards `smooth` as far as any keyframe reaches. Dirt is
// in every keyframe and stays. The result is the mean of the keyframes within tolerance of that
// anchor, and at least 1.
void combine_keyframes(const std::array<const Level*, kKeyframeCount>& keyframes,
                       const Level* smooth, std::size_t count, const CombineRule& rule,
                       Level* background);

}  // namespace fulmar
