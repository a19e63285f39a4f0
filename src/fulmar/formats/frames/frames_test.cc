#include <opencv2/core.hpp>

#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/formats/frames/peer_config.h"
#include "testing/testing.h"

namespace fulmar {
namespace {

std::string array_file(const std::string& header, const std::string& pixels) {
  return std::string("\x93NUMPY\x01\0", 8) + static_cast<char>(header.size()) + '\0' + header +
         pixels;
}

TEST(FrameFile, SurvivesFuzzing) {
  const testing::TemporaryFolder folder;
  const std::vector<std::string> samples = {
      array_file("{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3, 3), }\n",
                 std::string(18, 'a')),
      array_file("{'descr': '<u2', 'fortran_order': True, 'shape': (4, 4), }\n",
                 std::string(32, 'b'))};
  cv::Mat frame;
  read_frame_file(folder.write("a.silc", samples[0]), frame);
  EXPECT_EQ(frame.size(), cv::Size(3, 2));
  for (const char* name : {"a.silc", "a.bsilc"}) {
    testing::fuzz(samples, 1000, [&](const std::string& bytes) {
      read_frame_file(folder.write(name, bytes), frame);
      ASSERT_FALSE(frame.empty());
    });
  }
}

TEST(PeerConfig, ReadsTheRealFiles) {
  FULMAR_NEED_DATA(configs, "silcam/config");
  const auto vehicle = read_peer_config(configs / "pysilcam/ailaron_lauv.ini").value().settings;
  EXPECT_EQ(vehicle.at("pixel-size"), 27.532679738562095);
  EXPECT_EQ(vehicle.at("path-length"), 30);
  EXPECT_NEAR(vehicle.at("min-contrast"), 0.03, 1e-12);
  const auto pyopia = read_peer_config(configs / "pyopia/config.toml").value().settings;
  EXPECT_EQ(pyopia.at("pixel-size"), 24);
  EXPECT_FALSE(pyopia.contains("path-length"));  // PyOPIA would assume 40 mm.
  for (const Path& file : list_files(configs)) EXPECT_TRUE(read_peer_config(file)) << file;
}

TEST(PeerConfig, NamesTheLineOfABadValueAndSurvivesFuzzing) {
  const testing::TemporaryFolder folder;
  const Path bad = folder.write("bad.ini", "[PostProcess]\npix_size = 27,5\n");
  EXPECT_CONTAINS(testing::error_of([&] { std::ignore = read_peer_config(bad); }),
                  "bad.ini: line 2: pix_size");
  testing::fuzz({"[Process]\nthreshold = '0.9' # a\n[PostProcess]\npix_size: 27.5\n"}, 2000,
                [&](const std::string& text) {
                  std::ignore = read_peer_config(folder.write("a.ini", text));
                });
  testing::fuzz(
      {"[general]\npixel_size = 2\n[steps.a]\npipeline_class = 'pyopia.process.Segment'\n"}, 1000,
      [&](const std::string& text) {
        std::ignore = read_peer_config(folder.write("a.toml", text));
      });
}

}  // namespace
}  // namespace fulmar
