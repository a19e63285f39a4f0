#include "fulmar/imaging/kernels.h"

#include <algorithm>
#include <bit>
#include <cstring>

// Fixed-width targets only: vectors are kept in arrays below.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_SPR | HWY_AVX3_ZEN4 | HWY_AVX10_2 | HWY_ALL_SVE)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fulmar/imaging/kernels.cc"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>  // IWYU pragma: keep
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fulmar::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<Level, 32>;
using Levels = hn::Vec<Tag>;
constexpr Tag kTag;
constexpr std::size_t kLanes = hn::MaxLanes(kTag);

HWY_INLINE Levels constant(double level) {
  return hn::Set(kTag, static_cast<Level>(std::clamp(level + 0.5, 0.0, 65535.0)));
}

// For MulHigh, which multiplies by a number below 1.
HWY_INLINE Levels fraction(double factor) { return constant(factor * 65536); }

// The processor's own prefetching stops at each page, which halves the speed of a pass.
template <std::size_t kBytes>
HWY_INLINE void fetch_ahead(const void* reading) {
  constexpr std::size_t kAhead = 4096;
  for (std::size_t line = 0; line < kBytes; line += 64) {
    hwy::Prefetch(static_cast<const char*>(reading) + kAhead + line);
  }
}

struct VectorMargin {
  HWY_INLINE explicit VectorMargin(const Margin& margin)
      : floor(constant(margin.floor)),
        offset(constant(margin.offset)),
        slope(fraction(margin.slope)),
        share(fraction(margin.share)) {}

  HWY_INLINE Levels at(Levels level) const {
    return hn::Max(hn::Max(floor, hn::MulHigh(level, share)),
                   hn::SaturatedAdd(offset, hn::MulHigh(level, slope)));
  }

  Levels floor, offset, slope, share;
};

template <class Channel, int kChannels>
HWY_INLINE Levels load_levels(const Channel* pixels) {
  const hn::Rebind<Channel, Tag> tag;
  auto red = hn::LoadU(tag, pixels);
  auto green = red;
  auto blue = red;
  if constexpr (kChannels == 3) hn::LoadInterleaved3(tag, pixels, red, green, blue);
  if constexpr (sizeof(Channel) == 1) {
    return hn::ShiftLeft<6>(hn::Add(hn::Add(hn::PromoteTo(kTag, red), hn::PromoteTo(kTag, green)),
                                    hn::PromoteTo(kTag, blue)));
  } else {
    return hn::AverageRound(hn::AverageRound(red, blue), hn::ShiftRight<1>(green));
  }
}

// Calls `visit(column, levels, lanes)` along a row. Only the last call has fewer than kLanes.
template <class Channel, int kChannels, class Visit>
HWY_INLINE void walk(const Channel* pixels, std::size_t count, Visit& visit) {
  std::size_t column = 0;
  for (; column + kLanes <= count; column += kLanes) {
    fetch_ahead<kLanes * kChannels * sizeof(Channel)>(pixels + column * kChannels);
    visit(column, load_levels<Channel, kChannels>(pixels + column * kChannels), kLanes);
  }
  if (column == count) return;
  std::array<Channel, kLanes * kChannels> tail{};
  std::copy(pixels + column * kChannels, pixels + count * kChannels, tail.begin());
  visit(column, load_levels<Channel, kChannels>(tail.data()), count - column);
}

template <class Visit>
HWY_INLINE void walk(PixelSpan pixels, Visit& visit) {
  const auto* bytes = static_cast<const std::uint8_t*>(pixels.data);
  const auto* words = static_cast<const std::uint16_t*>(pixels.data);
  if (pixels.deep) {
    pixels.colour ? walk<std::uint16_t, 3>(words, pixels.count, visit)
                  : walk<std::uint16_t, 1>(words, pixels.count, visit);
  } else {
    pixels.colour ? walk<std::uint8_t, 3>(bytes, pixels.count, visit)
                  : walk<std::uint8_t, 1>(bytes, pixels.count, visit);
  }
}

HWY_INLINE Levels load(const Level* from, std::size_t lanes) {
  fetch_ahead<kLanes * sizeof(Level)>(from);
  return lanes == kLanes ? hn::LoadU(kTag, from) : hn::LoadN(kTag, from, lanes);
}

HWY_INLINE void store(Levels levels, Level* to, std::size_t lanes) {
  lanes == kLanes ? hn::StoreU(levels, kTag, to) : hn::StoreN(levels, kTag, to, lanes);
}

struct LevelWriter {
  HWY_INLINE void operator()(std::size_t column, Levels levels, std::size_t lanes) const {
    store(levels, out + column, lanes);
  }
  Level* out;
};

void to_levels(PixelSpan pixels, Level* levels) {
  LevelWriter writer{levels};
  walk(pixels, writer);
}

struct RunFinder {
  HWY_INLINE void operator()(std::size_t column, Levels levels, std::size_t lanes) {
    const Levels clear = load(background + column, lanes);
    const Levels half = hn::MulHigh(clear, half_gain);
    const Levels expected = hn::SaturatedAdd(half, half);
    const Levels excess =
        bright_objects ? hn::SaturatedSub(levels, expected) : hn::SaturatedSub(expected, levels);
    const std::uint64_t bits = hn::BitsFromMask(
        kTag, hn::And(hn::Gt(excess, margin.at(expected)), hn::Ne(clear, hn::Zero(kTag))));
    if (HWY_LIKELY((bits | inside) == 0)) return;
    std::uint64_t changes = (bits ^ (bits << 1 | inside)) & ((1ULL << kLanes) - 1);
    for (; changes != 0; changes &= changes - 1) {
      *edges++ = static_cast<int>(column) + std::countr_zero(changes);
    }
    inside = bits >> (kLanes - 1);
  }

  Levels half_gain;
  VectorMargin margin;
  const Level* background;
  bool bright_objects;
  int* edges;
  std::uint64_t inside = 0;  // Whether the pixel before this vector was foreground.
};

std::size_t find_runs(PixelSpan pixels, const Level* background, const ForegroundRule& rule,
                      int* edges) {
  RunFinder finder{fraction(rule.gain / 2), VectorMargin(rule.margin), background,
                   rule.bright_objects, edges};
  walk(pixels, finder);
  if (finder.inside != 0) *finder.edges++ = static_cast<int>(pixels.count);
  return finder.edges - edges;
}

void to_contrast(const Level* levels, const Level* background, std::size_t count,
                 const ForegroundRule& rule, float* contrast) {
  const hn::ScalableTag<float> real;
  const hn::RebindToSigned<decltype(real)> whole;
  const hn::Rebind<Level, decltype(real)> narrow;
  const auto gain = hn::Set(real, static_cast<float>(rule.gain));
  for (std::size_t at = 0; at < count; at += hn::Lanes(real)) {
    const auto seen = hn::PromoteTo(whole, hn::LoadN(narrow, levels + at, count - at));
    const auto clear = hn::PromoteTo(whole, hn::LoadN(narrow, background + at, count - at));
    const auto expected = hn::Mul(hn::ConvertTo(real, clear), gain);
    const auto excess = hn::Sub(hn::ConvertTo(real, seen), expected);
    const auto value = rule.bright_objects ? excess : hn::Div(hn::Neg(excess), expected);
    hn::StoreN(hn::IfThenElseZero(hn::Gt(expected, hn::Zero(real)), value), real, contrast + at,
               count - at);
  }
}

Excess excess_over(const float* values, std::size_t count, float floor) {
  const hn::ScalableTag<float> real;
  auto sum = hn::Zero(real);
  auto highest = hn::Zero(real);
  std::size_t found = 0;
  for (std::size_t at = 0; at < count; at += hn::Lanes(real)) {
    const auto value = hn::LoadN(real, values + at, count - at);
    const auto counts = hn::And(hn::Ge(value, hn::Set(real, floor)), hn::FirstN(real, count - at));
    sum = hn::Add(sum, hn::IfThenElseZero(counts, value));
    highest = hn::Max(highest, value);
    found += hn::CountTrue(real, counts);
  }
  return {hn::ReduceSum(real, sum), hn::ReduceMax(real, highest), found};
}

HWY_INLINE void order(Levels& low, Levels& high) {
  const Levels smaller = hn::Min(low, high);
  high = hn::Max(low, high);
  low = smaller;
}

void combine_keyframes(const std::array<const Level*, kKeyframeCount>& keyframes,
                       const Level* smooth, std::size_t count, const CombineRule& rule,
                       Level* background) {
  // A sorting network for seven values.
  constexpr int kPairs[16][2] = {{0, 6}, {2, 3}, {4, 5}, {0, 2}, {1, 4}, {3, 6}, {0, 1}, {2, 5},
                                 {3, 4}, {1, 2}, {4, 6}, {2, 3}, {4, 5}, {1, 2}, {3, 4}, {5, 6}};
  const hn::RebindToSigned<Tag> signed_tag;
  const auto reciprocals =
      hn::Dup128VecFromValues(signed_tag, 0, 32767, 16384, 10923, 8192, 6554, 5461, 4681);
  const VectorMargin tolerance(rule.tolerance);
  const Levels widest = constant(32767.0 / kKeyframeCount);  // So that the sum below fits.
  Levels gains[kKeyframeCount];
  for (std::size_t key = 0; key < kKeyframeCount; ++key) gains[key] = fraction(rule.gains[key]);

  for (std::size_t at = 0; at < count; at += kLanes) {
    const std::size_t lanes = std::min(kLanes, count - at);
    Levels seen[kKeyframeCount];
    HWY_UNROLL(7)
    for (std::size_t key = 0; key < kKeyframeCount; ++key) {
      seen[key] = hn::MulHigh(load(keyframes[key] + at, lanes), gains[key]);
    }
    HWY_UNROLL(16)
    for (const auto& pair : kPairs) order(seen[pair[0]], seen[pair[1]]);
    const Levels expected = load(smooth + at, lanes);
    const Levels anchor = rule.bright_objects ? hn::Clamp(expected, seen[0], seen[3])
                                              : hn::Clamp(expected, seen[3], seen[6]);
    const Levels reach = hn::Min(tolerance.at(anchor), widest);
    Levels sum = hn::Zero(kTag);
    Levels lookup = hn::Set(kTag, 0x0100);  // The two bytes of `reciprocals` for the count so far.
    HWY_UNROLL(7)
    for (const Levels& level : seen) {
      const auto near = hn::Le(hn::AbsDiff(level, anchor), reach);
      sum = hn::MaskedAddOr(sum, near, sum, hn::Sub(level, anchor));
      lookup = hn::MaskedAddOr(lookup, near, lookup, hn::Set(kTag, 0x0202));
    }
    const auto shift =
        hn::MulFixedPoint15(hn::BitCast(signed_tag, sum),
                            hn::TableLookupBytes(reciprocals, hn::BitCast(signed_tag, lookup)));
    store(hn::Max(hn::Add(anchor, hn::BitCast(kTag, shift)), hn::Set(kTag, 1)), background + at,
          lanes);
  }
}

}  // namespace fulmar::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fulmar {

HWY_EXPORT(to_levels);
HWY_EXPORT(find_runs);
HWY_EXPORT(to_contrast);
HWY_EXPORT(excess_over);
HWY_EXPORT(combine_keyframes);

double Margin::at(double level) const {
  return std::max({floor, offset + slope * level, share * level});
}

void to_levels(PixelSpan pixels, Level* levels) { HWY_DYNAMIC_DISPATCH(to_levels)(pixels, levels); }

std::size_t find_runs(PixelSpan pixels, const Level* background, const ForegroundRule& rule,
                      int* edges) {
  return HWY_DYNAMIC_DISPATCH(find_runs)(pixels, background, rule, edges);
}

void to_contrast(const Level* levels, const Level* background, std::size_t count,
                 const ForegroundRule& rule, float* contrast) {
  HWY_DYNAMIC_DISPATCH(to_contrast)(levels, background, count, rule, contrast);
}

Excess excess_over(const float* values, std::size_t count, float floor) {
  return HWY_DYNAMIC_DISPATCH(excess_over)(values, count, floor);
}

void combine_keyframes(const std::array<const Level*, kKeyframeCount>& keyframes,
                       const Level* smooth, std::size_t count, const CombineRule& rule,
                       Level* background) {
  HWY_DYNAMIC_DISPATCH(combine_keyframes)(keyframes, smooth, count, rule, background);
}

}  // namespace fulmar
#endif
