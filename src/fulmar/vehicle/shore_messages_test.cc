#include "fulmar/vehicle/shore_messages.h"

#include "fulmar/core/random.h"
#include "fulmar/vehicle/shore_inbox.h"
#include "fulmar/vehicle/shore_seal.h"
#include "testing/testing.h"

namespace fulmar::shore {
namespace {

constexpr std::string_view kKey = "0123456789abcdef0123456789abcdef";
constexpr UnixTime kNow = 1.7e9;
const LocalFrame kFrame({63.44, 179.99});

Weights most_weights() {
  Weights weights;
  for (int index = 1; index <= 7; ++index) weights.of_class.emplace_back(index << 21, index);
  return weights;
}

Area largest_area() {
  Area area;
  for (int index = 0; index < 6; ++index) {
    area.corners.push_back(kFrame.to_geo({3e4 * std::sin(index), 3e4 * std::cos(index)}));
  }
  return area;
}

Summary full_summary() {
  Summary summary{kNow, Mandate::kHeld, 3, 5, kFrame.origin(), 12.3, 81, 5432.1};
  for (ClassCode code = 0; code < 20; ++code) {
    summary.counts.push_back({code, 1e6 / (1 + code)});
    summary.hotspots.push_back({code, kFrame.to_geo({900, -2000}), 17.5, 8.25});
    summary.thumbnails.push_back({90, {255, 0, 170, 85, 255}});
  }
  return summary;
}

template <class T>
T round_trip(const T& order) {
  const std::string bytes = seal(Command{9, kNow, 600, order}, kKey);
  EXPECT_LE(bytes.size(), kMaxCommandBytes);
  return std::get<T>(std::get<Command>(unseal(bytes, kKey)).order);
}

TEST(ShoreMessages, TagIsHmacSha256) {  // RFC 4231, test case 2.
  EXPECT_EQ(with_tag("what do ya want for nothing?", "Jefe").substr(28),
            "\x5b\xdc\xc1\x46\xbf\x60\x75\x4e\x6a\x04");
}

TEST(ShoreMessages, EveryCommandFitsAndArrives) {
  EXPECT_EQ(round_trip(most_weights()).of_class.at(6), std::pair(ClassCode{7} << 21, 1.));
  EXPECT_EQ(round_trip(Explore{0.25}).share, 0.25);
  EXPECT_TRUE(round_trip(Area{}).corners.empty());
  const Area area = largest_area();
  for (int index = 0; index < 6; ++index) {
    EXPECT_LT(distance_m(round_trip(area).corners.at(index), area.corners[index]), 1.5);
  }
  EXPECT_EQ(round_trip(GoTo{{-41.5, -8.25}, 7.5}).depth_m, 7.5);
  EXPECT_EQ(round_trip(GoTo{{-41.5, -8.25}}).depth_m, std::nullopt);
  EXPECT_EQ(round_trip(GoTo{{-41.5, 351.75}}).position.longitude, -8.25);
  round_trip(Home{});
  round_trip(Start{});
  round_trip(Stop{});
}

TEST(ShoreMessages, ASummaryFillsTheRoomThatItHas) {
  for (std::size_t room = kMinSummaryBytes; room <= kMaxSummaryBytes; ++room) {
    const std::string bytes = seal(full_summary(), kKey, room);
    ASSERT_LE(bytes.size(), room);
    const auto summary = std::get<Summary>(unseal(bytes, kKey));
    EXPECT_NEAR(summary.counts.at(0).count, 1e6, 200);
    EXPECT_LT(distance_m(summary.hotspots.at(0).position, kFrame.to_geo({900, -2000})), 1.5);
    EXPECT_EQ(summary.battery_percent, 81);
    if (room >= 259) {
      EXPECT_EQ(summary.thumbnails.at(0).pixels, full_summary().thumbnails[0].pixels);
    }
  }
}

TEST(ShoreMessages, NoChangedBitAndNoOtherKeyPasses) {
  const std::string bytes = seal(Command{9, kNow, 600, Home{}}, kKey);
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string changed = bytes;
    changed[bit / 8] ^= 1 << bit % 8;
    EXPECT_THROW(std::ignore = unseal(changed, kKey), Error);
  }
  EXPECT_THROW(std::ignore = unseal(bytes, "another"), Error);
  EXPECT_THROW(std::ignore = unseal(seal(Command{9, kNow, 600, Home{}}, ""), ""), Error);
}

TEST(ShoreMessages, SurvivesFuzzing) {
  std::vector<std::string> bodies;
  for (const std::string& sealed :
       {seal(Command{1, kNow, 1, most_weights()}, kKey), seal(Command{1, kNow, 1, GoTo{}}, kKey),
        seal(Command{1, kNow, 1, largest_area()}, kKey), seal(full_summary(), kKey, 340),
        seal(Acknowledgement{.reason = "why"}, kKey, 64)}) {
    bodies.emplace_back(without_tag(sealed, kKey));
  }
  testing::fuzz(bodies, 1000, [](const std::string& bytes) { std::ignore = unseal(bytes, kKey); });
  testing::fuzz(bodies, 10000,
                [](const std::string& body) { std::ignore = unseal(with_tag(body, kKey), kKey); });
}

Inbox restarted(const Inbox& inbox) {
  ByteWriter out;
  inbox.save(out);
  ByteReader in(out.bytes);
  Inbox restored;
  restored.restore(in);
  return restored;
}

// Each copy is lost, repeated and delayed with a chance of 30% each, and the vehicle restarts.
TEST(ShoreInbox, ObeysNothingTwiceAndNoOlderDestinationAfterANewer) {
  constexpr std::uint32_t kCommands = 400;
  for (int seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::multimap<double, std::uint32_t> arrivals;
    for (std::uint32_t sequence = 1; sequence <= kCommands; ++sequence) {
      for (double sent = sequence; true; sent += 2) {  // Until the acknowledgement is back.
        if (random.chance(0.3)) continue;
        do {
          arrivals.emplace(sent + (random.chance(0.3) ? random.uniform(0, 500) : 0), sequence);
        } while (random.chance(0.3));
        if (!random.chance(0.3)) break;
      }
    }
    Inbox inbox;
    std::uint32_t last_obeyed = 0;
    for (const auto& [time, sequence] : arrivals) {
      const Command command{sequence, kNow, 60000, sequence % 2 == 0 ? Order(Home{}) : GoTo{}};
      std::ignore = inbox.receive(command, kNow + time, kNow, [&](const Command& obeyed) {
        EXPECT_GT(obeyed.sequence, std::exchange(last_obeyed, obeyed.sequence));
      });
      if (random.chance(0.05)) inbox = restarted(inbox);
    }
    EXPECT_EQ(last_obeyed, kCommands);
  }
}

TEST(ShoreInbox, GivesEachCommandOneVerdict) {
  Inbox inbox;
  const auto verdict = [&](const Command& command, bool refuse = false) {
    inbox = restarted(inbox);
    const auto obey = [&](const Command&) {
      if (refuse) throw Error("outside the area");
    };
    return inbox.receive(command, kNow, kNow - 1000, obey).verdict;
  };
  EXPECT_EQ(verdict({9, kNow, 60, GoTo{}}, true), Verdict::kRefused);
  EXPECT_EQ(verdict({9, kNow, 60, GoTo{}}), Verdict::kRefused);
  EXPECT_EQ(verdict({8, kNow, 60, Home{}}), Verdict::kApplied);
  EXPECT_EQ(verdict({8, kNow, 60, Home{}}, true), Verdict::kApplied);
  EXPECT_EQ(verdict({7, kNow, 60, GoTo{}}), Verdict::kSuperseded);
  EXPECT_EQ(verdict({6, kNow, 60, Explore{}}), Verdict::kApplied);
  EXPECT_EQ(verdict({10, kNow - 61, 60, Start{}}), Verdict::kExpired);
  EXPECT_EQ(verdict({11, kNow - 2000, 60000, Start{}}),
            Verdict::kExpired);  // An earlier mission's.
}

}  // namespace
}  // namespace fulmar::shore
