#include "fulmar/vehicle/shore_messages.h"

#include <cmath>
#include <limits>
#include <span>

#include "fulmar/core/text.h"
#include "fulmar/vehicle/bytes.h"
#include "fulmar/vehicle/shore_seal.h"

namespace fulmar::shore {
namespace {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;

// DUNE takes an acoustic frame that starts with 0xA1 for its own, and an Iridium message that has
// 2001 to 2020 in its fifth and sixth byte. So the sixth byte always has its top bit set.
enum class Kind : U8 { kCommand = 0xF1, kAcknowledgement, kSummary };
constexpr U8 kTopBit = 0x80;

constexpr double kStepsPerDegree = 1e7;
constexpr double kOffsetStepM = 2;
constexpr double kStepsPerDoubling = 2048;
constexpr U16 kNoDepth = 0xFFFF;
constexpr U8 kNoBattery = 0xFF;
constexpr std::size_t kMaxWeights = 7;
constexpr std::size_t kMaxCorners = 6;
constexpr std::size_t kMaxListed = 15;
constexpr std::size_t kCountBytes = 5;
constexpr std::size_t kHotspotBytes = 11;
constexpr std::size_t kThumbnailBytes = 2 + Thumbnail::kSide * Thumbnail::kSide / 4;

template <class Integer>
Integer rounded(double value) {
  using Range = std::numeric_limits<Integer>;
  return std::isnan(value) ? 0 : std::clamp<double>(std::round(value), Range::min(), Range::max());
}

class Writer : public ByteWriter {
 public:
  Writer(Kind kind, U32 number, U8 variety) {
    put(kind);
    put(number);
    put<U8>(kTopBit | variety);
  }
  void code(ClassCode code) {
    put<U16>(code);
    put<U8>(code >> 16);
  }
  void amount(double value) { put(rounded<U16>(kStepsPerDoubling * std::log2(1 + value))); }
  void depth(double depth_m) { put(rounded<U16>(10 * depth_m)); }
  void position(GeoPoint point) {
    put(rounded<std::int32_t>(kStepsPerDegree * point.latitude));
    put(rounded<std::int32_t>(kStepsPerDegree * std::remainder(point.longitude, 360)));
  }
  void offset(GeoPoint from, GeoPoint to) {
    const LocalPoint offset = LocalFrame(from).to_local(to);
    put(rounded<std::int16_t>(offset.east_m / kOffsetStepM));
    put(rounded<std::int16_t>(offset.north_m / kOffsetStepM));
  }
};

class Reader : public ByteReader {
 public:
  using ByteReader::ByteReader;
  ClassCode code() {
    const ClassCode low = get<U16>();
    return low | get<U8>() << 16;
  }
  double amount() { return std::exp2(get<U16>() / kStepsPerDoubling) - 1; }
  double depth() { return get<U16>() / 10.; }
  GeoPoint position() {
    const GeoPoint point{get<std::int32_t>() / kStepsPerDegree,
                         get<std::int32_t>() / kStepsPerDegree};
    if (std::abs(point.latitude) > 90) throw Error("the message holds no real position");
    return point;
  }
  GeoPoint offset(GeoPoint from) {
    return LocalFrame(from).to_geo(
        {get<std::int16_t>() * kOffsetStepM, get<std::int16_t>() * kOffsetStepM});
  }
};

template <class Enum>
Enum checked(int value, Enum last) {
  if (value > static_cast<int>(last)) throw Error("the message is of a newer version of fulmar");
  return static_cast<Enum>(value);
}

void write_order(Writer& out, const Weights& weights) {
  if (weights.of_class.size() > kMaxWeights) {
    throw UsageError("a command holds the weights of {} classes at most", kMaxWeights);
  }
  double largest = 0;
  for (const auto& [code, weight] : weights.of_class) largest = std::max(largest, weight);
  if (largest <= 0) throw UsageError("at least one weight must be above zero");
  for (const auto& [code, weight] : weights.of_class) {
    out.code(code);
    out.put(std::max<U8>(rounded<U8>(255 * weight / largest), weight > 0 ? 1 : 0));
  }
}

void write_order(Writer& out, const Explore& explore) { out.put(rounded<U8>(200 * explore.share)); }

void write_order(Writer& out, const Area& area) {
  const auto& corners = area.corners;
  if (corners.empty()) return;
  if (corners.size() < 3 || corners.size() > kMaxCorners) {
    throw UsageError("an area has 3 to {} corners, not {}", kMaxCorners, corners.size());
  }
  out.position(corners[0]);
  for (std::size_t index = 1; index < corners.size(); ++index) {
    if (distance_m(corners[0], corners[index]) > 65e3) {
      throw UsageError("corner {} is more than 65 km from the first", index + 1);
    }
    out.offset(corners[0], corners[index]);
  }
}

void write_order(Writer& out, const GoTo& go) {
  out.position(go.position);
  go.depth_m ? out.depth(*go.depth_m) : out.put(kNoDepth);
}

template <class Bare>
  requires std::is_empty_v<Bare>
void write_order(Writer& /*out*/, Bare /*order*/) {}

// `variety` is the order's place in the variant.
Order read_order(Reader& in, U8 variety) {
  switch (checked<U8>(variety, std::variant_size_v<Order> - 1)) {
    case 0: {
      Weights weights;
      while (in.left() > 0) weights.of_class.push_back({in.code(), in.get<U8>() / 255.});
      return weights;
    }
    case 1:
      return Explore{in.get<U8>() / 200.};
    case 2: {
      Area area;
      if (in.left() > 0) area.corners.push_back(in.position());
      while (in.left() > 0) area.corners.push_back(in.offset(area.corners[0]));
      return area;
    }
    case 3: {
      GoTo go{in.position(), in.depth()};
      if (go.depth_m == kNoDepth / 10.) go.depth_m.reset();
      return go;
    }
    case 4:
      return Home{};
    case 5:
      return Start{};
    default:
      return Stop{};
  }
}

void write_thumbnail(Writer& out, const Thumbnail& thumbnail) {
  out.put(rounded<U16>(thumbnail.size_px));
  for (std::size_t first = 0; first < thumbnail.pixels.size(); first += 4) {
    U8 packed = 0;
    for (int index = 0; index < 4; ++index)
      packed |= thumbnail.pixels[first + index] >> 6 << 2 * index;
    out.put(packed);
  }
}

Thumbnail read_thumbnail(Reader& in) {
  Thumbnail thumbnail{.size_px = static_cast<double>(in.get<U16>())};
  const std::string_view packed = in.take(thumbnail.pixels.size() / 4);
  for (std::size_t index = 0; index < thumbnail.pixels.size(); ++index) {
    thumbnail.pixels[index] = 85 * (static_cast<U8>(packed[index / 4]) >> 2 * (index % 4) & 3);
  }
  return thumbnail;
}

Summary read_summary(Reader& in, U32 time, U8 variety) {
  Summary summary{.time = static_cast<UnixTime>(time),
                  .mandate = checked(variety >> 4, Mandate::kFinished),
                  .phase = static_cast<U8>(variety & 15),
                  .alerts = in.get<U8>(),
                  .position = in.position(),
                  .depth_m = in.depth()};
  if (const auto battery = in.get<U8>(); battery != kNoBattery) summary.battery_percent = battery;
  summary.volume_l = in.amount();
  const auto lengths = in.get<U8>();
  for (int left = lengths >> 4; left > 0; --left)
    summary.counts.push_back({in.code(), in.amount()});
  for (int left = lengths & 15; left > 0; --left) {
    summary.hotspots.push_back({in.code(), in.offset(summary.position), in.depth(), in.amount()});
  }
  while (in.left() > 0) summary.thumbnails.push_back(read_thumbnail(in));
  return summary;
}

}  // namespace

ClassCode class_code(std::string_view name) {
  return std::stoul(sha256(to_lower(name)).substr(0, 6), nullptr, 16);
}

std::string_view name_of(Verdict verdict) {
  static constexpr std::array kNames = {"applied", "superseded", "expired", "refused"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

std::string seal(const Command& command, std::string_view key) {
  Writer out(Kind::kCommand, command.sequence, command.order.index());
  out.put(rounded<U32>(std::floor(command.issued)));
  out.put(command.lifetime_s);
  std::visit([&](const auto& order) { write_order(out, order); }, command.order);
  return with_tag(out.bytes, key);
}

std::string seal(const Acknowledgement& answer, std::string_view key, std::size_t max_bytes) {
  Writer out(Kind::kAcknowledgement, answer.sequence,
             static_cast<U8>(answer.mandate) << 4 | static_cast<U8>(answer.verdict));
  out.bytes += answer.reason.substr(0, max_bytes - out.bytes.size() - kTagBytes);
  return with_tag(out.bytes, key);
}

std::string seal(const Summary& summary, std::string_view key, std::size_t max_bytes) {
  Writer out(Kind::kSummary, rounded<U32>(summary.time),
             static_cast<U8>(summary.mandate) << 4 | summary.phase);
  out.put(summary.alerts);
  out.position(summary.position);
  out.depth(summary.depth_m);
  out.put(summary.battery_percent ? rounded<U8>(*summary.battery_percent) : kNoBattery);
  out.amount(summary.volume_l);

  // Counts and hotspots take turns. Pictures get their turn after three of each.
  std::size_t room = max_bytes - out.bytes.size() - 1 - kTagBytes;
  const auto admit = [&room](std::size_t& taken, std::size_t wanted, std::size_t bytes_each) {
    if (taken == wanted || room < bytes_each) return;
    ++taken;
    room -= bytes_each;
  };
  std::size_t counts = 0;
  std::size_t hotspots = 0;
  std::size_t thumbnails = 0;
  for (std::size_t turn = 0; turn < kMaxListed; ++turn) {
    if (turn >= 3) admit(thumbnails, summary.thumbnails.size(), kThumbnailBytes);
    admit(counts, summary.counts.size(), kCountBytes);
    admit(hotspots, summary.hotspots.size(), kHotspotBytes);
  }
  out.put<U8>(counts << 4 | hotspots);
  for (const auto& [code, count] : std::span(summary.counts).first(counts)) {
    out.code(code);
    out.amount(count);
  }
  for (const Hotspot& hotspot : std::span(summary.hotspots).first(hotspots)) {
    out.code(hotspot.code);
    out.offset(summary.position, hotspot.position);
    out.depth(hotspot.depth_m);
    out.amount(hotspot.peak_per_l);
  }
  for (const Thumbnail& thumbnail : std::span(summary.thumbnails).first(thumbnails)) {
    write_thumbnail(out, thumbnail);
  }
  return with_tag(out.bytes, key);
}

bool is_message(std::string_view bytes) {
  if (bytes.empty()) return false;
  const auto kind = static_cast<Kind>(bytes[0]);
  return kind >= Kind::kCommand && kind <= Kind::kSummary;
}

Message unseal(std::string_view bytes, std::string_view key) {
  if (!is_message(bytes)) throw Error("this is not a message of fulmar's shore link");
  if (key.empty() && static_cast<Kind>(bytes[0]) == Kind::kCommand) {
    throw Error("without a key no command is accepted");
  }
  Reader in(without_tag(bytes, key));
  const auto kind = in.get<Kind>();
  const auto number = in.get<U32>();
  const U8 variety = in.get<U8>() & ~kTopBit;
  if (kind == Kind::kSummary) return read_summary(in, number, variety);
  if (kind == Kind::kAcknowledgement) {
    return Acknowledgement{number, checked(variety & 15, Verdict::kRefused),
                           checked(variety >> 4, Mandate::kFinished),
                           std::string(in.take(in.left()))};
  }
  return Command{number, static_cast<UnixTime>(in.get<U32>()), in.get<U16>(),
                 read_order(in, variety)};
}

std::string_view received_bytes(const imc::Packet& packet) {
  if (const auto* frame = packet.as<imc::UamRxFrame>()) return frame->data;
  if (const auto* message = packet.as<imc::IridiumMsgRx>()) return message->data;
  // DUNE passes on an Iridium message that it does not understand as text, byte for byte.
  if (const auto* message = packet.as<imc::TextMessage>()) return message->text;
  return {};
}

}  // namespace fulmar::shore
