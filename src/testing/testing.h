#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "fulmar/core/files.h"

namespace fulmar::testing {

// A path under the unpacked real data. Empty if it is absent, which in CI fails the test.
[[nodiscard]] Path find_data(const std::string& relative);

// Declares `Path variable`, or skips the test and says why.
#define FULMAR_NEED_DATA(variable, relative)                              \
  const ::fulmar::Path variable = ::fulmar::testing::find_data(relative); \
  if ((variable).empty()) GTEST_SKIP() << "no real data: " << (relative)

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const Path& path() const { return path_; }
  Path write(const std::string& name, std::string_view bytes) const;

 private:
  Path path_;
};

// The message of the Error that `action` throws. The test fails if it throws none.
[[nodiscard]] std::string error_of(const std::function<void()>& action);

// Feeds seeded mutations of the samples to a parser, which may throw Error and nothing else.
// FULMAR_FUZZ_SCALE multiplies the number of rounds.
void fuzz(const std::vector<std::string>& samples, int rounds,
          const std::function<void(const std::string&)>& parse);

}  // namespace fulmar::testing

#define EXPECT_CONTAINS(text, part) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, std::string(text))
