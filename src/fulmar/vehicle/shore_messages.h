#pragma once

// What an operator and a vehicle say to each other over a link of a few bytes a minute. The layout
// is in docs/shore.md. Every message ends in the first 80 bits of its HMAC-SHA-256.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fulmar/core/geodesy.h"
#include "fulmar/core/time.h"
#include "fulmar/vehicle/helm.h"
#include "fulmar/vehicle/imc_messages.h"

namespace fulmar::shore {

inline constexpr std::size_t kMaxCommandBytes = 50;
inline constexpr std::size_t kMinSummaryBytes = 50;
inline constexpr std::size_t kMaxSummaryBytes = 340;

// 24 bits of the SHA-256 of a class's name in lower case: both ends can make it without a table.
using ClassCode = std::uint32_t;
[[nodiscard]] ClassCode class_code(std::string_view name);

struct Weights {  // Up to 7. They arrive scaled so that the largest is 1, in steps of 1/255.
  std::vector<std::pair<ClassCode, double>> of_class;
};
struct Explore {
  double share = 0;  // 0 only revisits, 1 only searches.
};
struct Area {  // None, or 3 to 6 within 65 km of the first. They arrive within 1.5 m.
  std::vector<GeoPoint> corners;
};
struct GoTo {
  GeoPoint position;
  std::optional<double> depth_m;
};
struct Home {};
struct Start {};
struct Stop {};
using Order = std::variant<Weights, Explore, Area, GoTo, Home, Start, Stop>;

struct Command {
  std::uint32_t sequence = 0;  // Greater for each new command, and the same in a retry.
  UnixTime issued = 0;         // Whole seconds.
  std::uint16_t lifetime_s = 0;
  Order order;
};

enum class Verdict : std::uint8_t { kApplied, kSuperseded, kExpired, kRefused };
[[nodiscard]] std::string_view name_of(Verdict verdict);

struct Acknowledgement {
  std::uint32_t sequence = 0;
  Verdict verdict = Verdict::kApplied;
  Mandate mandate = Mandate::kStandby;
  std::string reason;  // Cut to fit.
};

struct ClassCount {
  ClassCode code = 0;
  double count = 0;
};

struct Hotspot {
  ClassCode code = 0;
  GeoPoint position;
  double depth_m = 0;
  double peak_per_l = 0;
};

struct Thumbnail {
  static constexpr int kSide = 24;
  double size_px = 0;                                   // Of the square that was shrunk.
  std::array<std::uint8_t, kSide * kSide> pixels = {};  // They arrive as four greys.
};

// One bit each in Summary::alerts.
enum Alert : std::uint8_t { kNoNavigation, kNoFrames, kNoDvl, kShedding, kDiskLow, kClockStepped };
inline constexpr std::array kAlertNames = {"no_navigation", "no_frames", "no_dvl",
                                           "shedding",      "disk_low",  "clock_stepped"};

// Amounts arrive within 0.02% of one more than their value. The lists are in order of importance.
struct Summary {
  UnixTime time = 0;
  Mandate mandate = Mandate::kStandby;
  std::uint8_t phase = 0;  // A MissionPhase.
  std::uint8_t alerts = 0;
  GeoPoint position;
  double depth_m = 0;
  std::optional<double> battery_percent;
  double volume_l = 0;
  std::vector<ClassCount> counts;
  std::vector<Hotspot> hotspots;
  std::vector<Thumbnail> thumbnails;
};

using Message = std::variant<Command, Acknowledgement, Summary>;

// Throws UsageError for an order that does not fit, naming the limit.
[[nodiscard]] std::string seal(const Command& command, std::string_view key);
// These leave out what does not fit in `max_bytes`, which is kMinSummaryBytes or more.
[[nodiscard]] std::string seal(const Acknowledgement& answer, std::string_view key,
                               std::size_t max_bytes);
[[nodiscard]] std::string seal(const Summary& summary, std::string_view key, std::size_t max_bytes);

// Whether the bytes start as a shore message does. A modem carries other traffic too.
[[nodiscard]] bool is_message(std::string_view bytes);
// Throws Error unless the message is whole and sealed with this key. No command passes with an
// empty key.
[[nodiscard]] Message unseal(std::string_view bytes, std::string_view key);

// The bytes that a modem received, if the packet is one of those in which DUNE hands them over.
[[nodiscard]] std::string_view received_bytes(const imc::Packet& packet);

}  // namespace fulmar::shore
