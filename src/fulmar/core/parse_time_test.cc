#include "fulmar/core/parse_time.h"

#include "fulmar/core/random.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::error_of;

TEST(ParseTime, ReadsOneInstantHoweverItIsWritten) {
  for (const char* text :
       {"2024-03-14T22:05:00Z", "2024-03-14 22:05", "2024/03/14 22:05:00 UTC", "20240314T220500",
        "20240314-2205", "20240314220500", "202403142205", "2024-03-15T03:35:00+05:30",
        "2024-03-14T18:05:00-0400", "14.3.2024 22.05", "14/03/2024 22:05", "3/14/24 10:05 PM",
        "Mar 14 2024  22:05:00", "Thursday, 14th March 2024, 10:05 p.m.", "14-Mar-24 22:05",
        "1710453900", "1710453900000", " 1.7104539E+09 "}) {
    EXPECT_EQ(parse_time(text), 1710453900) << text;
  }
  EXPECT_EQ(parse_time("1970-01-02"), 86400);
  EXPECT_EQ(parse_time("1970-01-01 12:00:01,25 AM"), 1.25);
}

TEST(ParseTime, NeverGuessesTheOrderOfDayAndMonth) {
  EXPECT_CONTAINS(error_of([] { (void)parse_time("01/02/2024"); }), "2024-02-01 or 2024-01-02");
  EXPECT_EQ(parse_time("01/02/2024", DateOrder::kDayFirst), utc_time(2024, 2, 1));
  EXPECT_EQ(parse_time("01/02/2024", DateOrder::kMonthFirst), utc_time(2024, 1, 2));
  EXPECT_EQ(proven_date_order("13/02/2024 10:00"), DateOrder::kDayFirst);
  EXPECT_EQ(proven_date_order("2/13/2024"), DateOrder::kMonthFirst);
  EXPECT_EQ(proven_date_order("2024-02-13"), DateOrder::kUnknown);
  EXPECT_FALSE(needs_date_order("02/02/2024"));
}

TEST(ParseTime, RefusesWhatIsNoInstant) {
  for (const char* text : {"", "10:00:00", "45000.5", "2024-02-30", "2024-03-01 25:00", "24-03-01",
                           "2024-03-01 10:00 CET", "2024-03-01 10", "2024-03-01T10:00+99"}) {
    EXPECT_FALSE(error_of([&] { (void)parse_time(text); }).empty()) << text;
  }
}

TEST(ParseTime, UndoesFormatTime) {
  Random random(1);
  for (int round = 0; round < 1000; ++round) {
    const UnixTime time = random.uniform(-1e9, 4e9);
    EXPECT_NEAR(parse_time(format_time(time)), time, 2e-6);
  }
}

TEST(ParseTime, SurvivesFuzzing) {
  testing::fuzz({"2024-03-15T03:35:00.5+05:30", "Thu, 14 March 2024 10:05 PM", "20240314220500"},
                5000, [](const std::string& text) { (void)parse_time(text); });
}

}  // namespace
}  // namespace fulmar
