#include "testing/testing.h"

#include <array>
#include <cstdlib>

#include "fulmar/core/error.h"
#include "fulmar/core/random.h"

namespace fulmar::testing {
namespace {

void mutate(std::string& bytes, Random& random) {
  static constexpr std::array<std::string_view, 12> kAwkward = {"\xff\xff\xff\xff",
                                                                "\xff\xff\xff\x7f",
                                                                "99999999999999999999",
                                                                "-1",
                                                                "1e308",
                                                                "nan",
                                                                "\"",
                                                                "\n",
                                                                ",",
                                                                "[",
                                                                "0",
                                                                std::string_view("\0\0\0\0", 4)};
  const std::size_t at = random.below(bytes.size() + 1);
  const std::size_t length = 1 + random.below(16);
  const std::string_view awkward = kAwkward.at(random.below(kAwkward.size()));
  switch (random.below(6)) {
    case 0:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
      break;
    case 1:
      bytes.erase(at, length);
      break;
    case 2:
      bytes.insert(at, bytes.substr(random.below(bytes.size() + 1), length));
      break;
    case 3:
      bytes.insert(at, awkward);
      break;
    case 4:
      bytes.replace(at, awkward.size(), awkward);
      break;
    default:
      bytes.resize(at);
  }
}

}  // namespace

Path find_data(const std::string& relative) {
  const char* root = std::getenv("FULMAR_DATA");
  Path path = (root != nullptr ? Path(root) : program_folder() / "../../data") / relative;
  if (std::filesystem::exists(path)) return path;
  if (std::getenv("CI") != nullptr) ADD_FAILURE() << "CI needs the real data at " << path;
  return {};
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "fulmar-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw FileError(pattern, "cannot be made");
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() { std::filesystem::remove_all(path_); }

Path TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  Path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  write_file(file, bytes);
  return file;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no Error was thrown";
  return "";
}

void fuzz(const std::vector<std::string>& samples, int rounds,
          const std::function<void(const std::string&)>& parse) {
  if (const char* scale = std::getenv("FULMAR_FUZZ_SCALE")) rounds *= std::stoi(scale);
  for (int round = 0; round < rounds; ++round) {
    Random random(round);
    std::string bytes = samples[random.below(samples.size())];
    for (auto edits = 1 + random.below(4); edits > 0; --edits) mutate(bytes, random);
    try {
      parse(bytes);
    } catch (const Error&) {
      continue;  // A clear refusal is a right answer.
    } catch (const std::exception& error) {
      FAIL() << "round " << round << " threw " << error.what() << " for "
             << ::testing::PrintToString(bytes.substr(0, 2000));
    }
  }
}

}  // namespace fulmar::testing
