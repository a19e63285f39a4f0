#include "fulmar/formats/table_reader.h"

#include <sstream>

#include "fulmar/core/random.h"
#include "fulmar/core/table.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::error_of;

TableReader table_of(std::string text, TableOptions options = {}) {
  return TableReader(table_in_bytes("t.csv", std::move(text)), std::move(options));
}

// The name and depth of every row, as one line.
std::string summary(const std::string& text) {
  TableReader table = table_of(text);
  const Column name = table.require({"name"}), depth = table.require({"depth_m"});
  std::string line;
  while (table.next())
    line += fmt::format("{}={} ", table.text(name), table.required_number(depth));
  return line;
}

TEST(TableReader, ReadsOneTableHoweverItWasSaved) {
  for (const char* text : {
           "name,depth_m\nØ a,1.5\nb,-1200.25\n",
           "\xef\xbb\xbfNAME ;Depth (m)\r\nØ a;1,5\r\n;\r\nb;-1.200,25",
           "depth_m\tname\r1.5\t\xd8 a\r\u22121200.25\tb\r",
           "Cruise 5, leg 2\nBy ship, at night\n\nname;depth_m\nØ\u00a0a;1,5\nb;-1\u00a0200,25\n",
           "# Exported: 2020-09-17\nname,depth,\n-,m,\n Ø a , 1.5 m,\n\"b\",\"-1,200.25\",\n,,\n",
           "sep=,\nDetails,\nname,depth_m\nØ a,1.5E+00\n  \nb,-1200.25\nTotal,-1198.75\n\n",
           "```csv\n# name|depth_m\nØ a|1.5\nb|-1200.25\n```\n",
           "name\tdepth_m\n[t]\t[f]\nØ a\t1,5\nb\t-1200,25\n",
       }) {
    EXPECT_EQ(summary(text), "Ø a=1.5 b=-1200.25 ") << text;
  }
}

TEST(TableReader, KeepsRowsThatOnlyLookLikeNotes) {
  EXPECT_EQ(summary("name,depth_m\nm,1\nTotal,2\n# 3,3\n"), "m=1 Total=2 # 3=3 ");
  TableReader words = table_of("name,parent\nm,c\nv,c\n");
  ASSERT_TRUE(words.next());
  EXPECT_EQ(words.text(0), "m");
}

TEST(TableReader, SettlesMarksFromOtherNumbersOrRefuses) {
  EXPECT_EQ(summary("name;depth_m\na;1.234\nb;1.200,5\n"), "a=1234 b=1200.5 ");
  EXPECT_EQ(summary("name;depth_m\na;1,234\n"), "a=1.234 ");
  EXPECT_EQ(summary("name\tdepth_m\na\t1.234\n"), "a=1.234 ");
  EXPECT_EQ(summary("name\tdepth_m\na\t1,234\nb\t0,5\n"), "a=1.234 b=0.5 ");
  EXPECT_CONTAINS(error_of([] { summary("name,depth_m\na,\"1,234\"\n"); }), "is ambiguous");
  EXPECT_CONTAINS(error_of([] { summary("name;depth_m\na;1.234\nb;0,5\n"); }), "is ambiguous");
}

TEST(TableReader, SettlesDatesFromTheWholeColumn) {
  std::string text = "date,clock\n";
  for (int row = 0; row < 20000; ++row) text += "01/02/2024,10:30\n";
  TableReader settled = table_of(text + "01/13/2024,10:30\n");
  ASSERT_TRUE(settled.next());
  EXPECT_EQ(settled.time(0, 1), utc_time(2024, 1, 2, 10, 30));
  TableReader open = table_of(text);
  ASSERT_TRUE(open.next());
  EXPECT_CONTAINS(error_of([&] { (void)open.time(0); }), "t.csv: line 2: date: the date");
}

TEST(TableReader, NamesTheLineAndTheCause) {
  EXPECT_CONTAINS(error_of([] { summary("name,depth_m\n\"a\nb\",1\nc,about 2\n"); }),
                  "t.csv: line 4: depth_m \"about 2\" is not a number");
  EXPECT_CONTAINS(error_of([] { summary("name,depth_m\na,1\nb,2\nc,1,5\n"); }), "line 4: \"5\"");
  EXPECT_CONTAINS(error_of([] { summary("name,depth_m\na,1\n\"b,2\n"); }), "never closed");
  EXPECT_CONTAINS(error_of([] { summary("name,Depth (ft)\na,1\n"); }), "no column called depth_m");
  EXPECT_CONTAINS(error_of([] { summary("name,name,depth_m\n"); }), "both called name");
  EXPECT_CONTAINS(error_of([] { summary("\n"); }), "is empty");
}

TEST(TableReader, ReadsRowsWithoutHeaderSplitAtBlanks) {
  TableReader table =
      table_of("skip\n 0  .5\t7 \n\n1\n", {.has_header = false, .separator = ' ', .skip_lines = 1});
  ASSERT_TRUE(table.next());
  EXPECT_EQ(table.width(), 3);
  EXPECT_EQ(table.number(1), 0.5);
  ASSERT_TRUE(table.next());
  EXPECT_EQ(table.line(), 4);
  EXPECT_FALSE(table.next());
}

TEST(TableReader, ReadsBackWhatTheWriterWrote) {
  Random random(3);
  std::ostringstream stream;
  CsvWriter writer(stream);
  writer.columns({"id", "label"});
  std::vector<std::string> labels(30000);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    labels[row] = "='a\"+"[random.below(5)];
    for (int count = random.below(12); count > 0; --count)
      labels[row] += "a,;\t\"\n\r"[random.below(7)];
    writer.row({row, labels[row] += 'z'});
  }
  TableReader table = table_of(stream.str());
  for (std::size_t row = 0; row < labels.size(); ++row) {
    ASSERT_TRUE(table.next());
    ASSERT_EQ(table.integer(0), row);
    ASSERT_EQ(table.text(1), labels[row]);
  }
  EXPECT_FALSE(table.next());
}

TEST(TableReader, SurvivesFuzzing) {
  testing::fuzz({"Title\ntime;a (m);b\n-;m;[t]\n01/02/2024;1.234,5;\"x\"\"\ny\"\r\nTotal;1,234\n"},
                1500, [](const std::string& text) {
                  for (TableReader table = table_of(text, {.expected = {"time"}}); table.next();) {
                    (void)table.number(table.find({"a_m"}));
                    (void)table.time(0);
                  }
                });
}

}  // namespace
}  // namespace fulmar
