#include "fulmar/vehicle/imc_codec.h"

#include <fmt/ranges.h>

#include "fulmar/core/random.h"
#include "fulmar/vehicle/bytes.h"
#include "fulmar/vehicle/telemetry.h"
#include "testing/testing.h"

namespace fulmar::imc {
namespace {

std::string hex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::vector<U8>(bytes.begin(), bytes.end()), ""));
}

std::vector<Packet> parse(std::string_view bytes) {
  Parser parser;
  parser.append(bytes);
  parser.finish();
  std::vector<Packet> packets;
  while (auto packet = parser.next()) packets.push_back(*packet);
  return packets;
}

// A little-endian packet around any payload.
std::string framed(U16 id, const std::string& payload) {
  ByteWriter out;
  out.put<U16>(0xFE54);
  out.put(id);
  out.put<U16>(payload.size());
  out.bytes += std::string(14, '\0') + payload;
  out.put(crc16(out.bytes));
  return out.bytes;
}

std::vector<Packet> samples() {
  const PlanSpecification plan{.plan_id = "p", .maneuvers = {{"m", FollowReference{7, 8, 30}}}};
  return {{EstimatedState{.origin_latitude = 0.7, .north_m = 3, .depth_m = 4}, 1e9, 0xD1},
          {PlanControl{.request_id = 5, .plan_id = "p", .plan = plan, .info = "why"}},
          {FollowRefState{.reference = Reference{.speed = {{1.5}}, .z = {{3}}, .latitude = 0.7}}},
          {GroundVelocity{.x = 1}},
          {WaterVelocity{.y = 1}},
          {EntityList{EntityList::kReport, "CTD=4;DVL=5"}},
          {GpsFix{.latitude = 0.7}},
          {VehicleState{.last_error = "none"}},
          {TransmissionRequest{.data = std::string("\0\x54\xFE", 3)}}};
}

TEST(ImcCodec, MatchesTheCrcCheckValueAndPacketsWorkedByHand) {
  EXPECT_EQ(crc16("123456789"), 0xBB3D);
  const Packet packet{Temperature{12.5}, 1e9, 0xD1, 7};
  EXPECT_EQ(hex(encode(packet, std::endian::little)),
            "54fe070104000000000065cdcd41d10007ffffff00004841b860");
  EXPECT_EQ(hex(encode(packet, std::endian::big)),
            "fe540107000441cdcd650000000000d107ffffff41480000f14a");
  EXPECT_EQ(encode({EstimatedState{}}).size(), 22 + 88);
}

TEST(ImcCodec, ReadsMixedByteOrdersAcrossAnySplitAndPastDamage) {
  for (int seed = 0; seed < 50; ++seed) {
    Random random(seed);
    std::string stream;
    std::string expected;
    for (const Packet& packet : samples()) {
      stream += encode(packet, random.chance(0.5) ? std::endian::big : std::endian::little);
      if (random.chance(0.3)) stream += encode(packet).substr(0, 1 + random.below(20));
      expected += encode(packet);
    }
    Parser parser;
    std::string found;
    for (std::size_t at = 0, length = 0; at < stream.size(); at += length) {
      length = 1 + random.below(40);
      parser.append(stream.substr(at, length));
      if (at + length >= stream.size()) parser.finish();
      while (auto packet = parser.next()) found += encode(*packet);
    }
    EXPECT_EQ(found, expected);
    EXPECT_EQ(parser.skipped_bytes(), stream.size() - expected.size());
  }
}

TEST(ImcCodec, PassesOverUnknownMessagesAndKeepsWhatPrecedesAnUnknownInlineOne) {
  const std::string go_to_plan("\0\0\x09\0\4\0dock\0\0\xC2\x01????", 18);
  const auto packets = parse(framed(9999, "anything") + framed(PlanControl::kId, go_to_plan) +
                             framed(Temperature::kId, "ab"));
  ASSERT_EQ(packets.size(), 3);
  EXPECT_TRUE(packets[0].as<Unknown>());
  EXPECT_EQ(packets[1].as<PlanControl>()->plan_id, "dock");
  EXPECT_TRUE(packets[2].as<Unknown>());
}

TEST(ImcCodec, RefusesWhatIsTooLongOrOnlySyncMarks) {
  EXPECT_THROW(std::ignore = encode({TextMessage{.text = std::string(70000, 'x')}}), Error);
  std::string marks;
  while (marks.size() < 100000) marks += "\x54\xFE";
  EXPECT_CONTAINS(testing::error_of([&] { parse(marks); }), "not IMC");
}

TEST(ImcCodec, SurvivesFuzzing) {
  std::vector<std::string> payloads;
  std::string stream;
  for (const Packet& packet : samples()) {
    const std::string bytes = encode(packet, std::endian::little);
    payloads.push_back(bytes.substr(2, 2) + bytes.substr(20, bytes.size() - 22));
    stream += encode(packet, std::endian::big) + bytes;
  }
  Telemetry telemetry;
  const auto read = [&](const std::string& bytes) {
    for (const Packet& packet : parse(bytes)) std::ignore = telemetry.read(packet);
  };
  testing::fuzz({stream}, 1000, read);
  // With a right checksum, so that the damage reaches the fields.
  testing::fuzz(payloads, 10000, [&](const std::string& bytes) {
    ByteReader in(bytes);
    const auto id = in.get<U16>();
    read(framed(id, std::string(in.take(in.left()))));
  });
}

}  // namespace
}  // namespace fulmar::imc
