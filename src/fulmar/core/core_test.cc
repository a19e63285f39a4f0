#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

#include "fulmar/core/geodesy.h"
#include "fulmar/core/random.h"
#include "fulmar/core/settings.h"
#include "fulmar/core/stage_clock.h"
#include "fulmar/core/table.h"
#include "fulmar/core/text.h"
#include "fulmar/core/time.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

using testing::error_of;

TEST(StageClock, BeginsWithAnotherStageOrTheSameOneAgain) {
  StageClock clock;
  EXPECT_TRUE(clock.update("reading", 0));
  EXPECT_FALSE(clock.update("reading", 0));
  EXPECT_FALSE(clock.update("reading", 5));
  EXPECT_FALSE(clock.update("reading", 4));  // Threads report out of order.
  EXPECT_TRUE(clock.update("reading", 0));
  EXPECT_TRUE(clock.update("writing", 1));
  EXPECT_EQ(clock.stage(), "writing");
}

TEST(Time, IsFoundAnywhereInANameAndKeepsItsMicroseconds) {
  const UnixTime time = time_in_name("cam2_D20200423T092332.048269.silc").value();
  EXPECT_DOUBLE_EQ(time, 1587633812.048269);
  EXPECT_EQ(format_time(time), "2020-04-23T09:23:32.048269Z");
  EXPECT_EQ(format_time(-1), "1969-12-31T23:59:59Z");
  EXPECT_FALSE(time_in_name("frame_0001.png"));
  EXPECT_FALSE(time_in_name("D20201323T092332.png"));
}

TEST(Geodesy, ADegreeOfLatitudeAtTheEquatorHasItsPublishedLength) {
  EXPECT_NEAR(distance_m({0, 0}, {1, 0}), 110574.4, 0.1);
  const LocalFrame frame({63.4, 179.99});
  const LocalPoint back = frame.to_local(frame.to_geo({3000, -4000}));
  EXPECT_NEAR(back.east_m, 3000, 1e-6);
  EXPECT_NEAR(back.north_m, -4000, 1e-6);
}

TEST(Text, Sha256MatchesThePublishedVector) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Table, FormulasStayTextAndComeBackUnchanged) {
  std::ostringstream csv;
  CsvWriter(csv).row({"=1+1", "a,\"b\"", -2.5, "-3", NAN, std::optional<int>()});
  EXPECT_EQ(csv.str(), "'=1+1,\"a,\"\"b\"\"\",-2.5,-3,,\n");
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text(random.below(5), ' ');
    for (char& letter : text) letter = std::string_view("'=+-@a1").at(random.below(7));
    ASSERT_EQ(unguard_formula(guard_formula(text)), text);
  }
}

TEST(Settings, AFlagWinsOverTheFileAndBothAreChecked) {
  double size = 1;
  int count = 1;
  Path log;
  Settings settings;
  settings.add("pixel-size", size, "").unit("um").range(0.1, 100);
  settings.add("count", count, "");
  settings.add("log", log, "");
  EXPECT_EQ(error_of([&] { settings.at("pixel_size").assign("0"); }),
            "--pixel-size must be from 0.1 to 100 um, not \"0\"");
  settings.at("count").assign("5");
  const testing::TemporaryFolder folder;
  settings.read_toml(
      folder.write("a.toml", "count = 7\n[camera]\nPixel_Size = 27.5\nlog = 'n.csv'"));
  EXPECT_EQ(count, 5);
  EXPECT_EQ(size, 27.5);
  EXPECT_EQ(log, folder.path() / "n.csv");
  EXPECT_CONTAINS(error_of([&] { settings.read_toml(folder.write("b.toml", "cuont = 1")); }),
                  "b.toml: there is no setting \"cuont\"");
}

TEST(Files, OutputAppearsWholeAndOverwritesNothingUnasked) {
  const testing::TemporaryFolder folder;
  const Path file = folder.write("kept.txt", "mine");
  EXPECT_CONTAINS(error_of([&] { StagedOutput(file, false); }), "already exists");
  write_file(StagedOutput(file, true).path(), "never published");
  EXPECT_EQ(read_file(file), "mine");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

#ifdef __linux__
TEST(Files, WhatAKilledProgramStagedIsRemovedBeforeItIsReaped) {
  const testing::TemporaryFolder while_alive, once_killed;
  const pid_t writer = fork();
  ASSERT_GE(writer, 0);
  if (writer == 0) {
    const StagedOutput one(while_alive.path() / "a", false), other(once_killed.path() / "a", false);
    write_file(one.path(), "half");
    write_file(other.path(), "half");
    _exit(raise(SIGSTOP));
  }
  const auto stage_in = [](const Path& folder) { return StagedOutput(folder / "a", false).path(); };
  siginfo_t ending{};
  waitid(P_PID, writer, &ending, WSTOPPED);
  EXPECT_FALSE(std::filesystem::is_empty(stage_in(while_alive.path()).parent_path()));
  kill(writer, SIGKILL);
  waitid(P_PID, writer, &ending, WEXITED | WNOWAIT);
  EXPECT_TRUE(std::filesystem::is_empty(stage_in(once_killed.path()).parent_path()));
  waitpid(writer, nullptr, 0);
}
#endif

}  // namespace
}  // namespace fulmar
