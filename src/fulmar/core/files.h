#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace fulmar {

using Path = std::filesystem::path;

// These throw FileError with the system's reason.
[[nodiscard]] std::string read_file(const Path& file);
void write_file(const Path& file, std::string_view bytes);

// In lower case, with its dot.
[[nodiscard]] std::string extension_of(const Path& file);

// Every file under a folder, hidden ones left out, in natural order (frame2 before frame10).
[[nodiscard]] std::vector<Path> list_files(const Path& folder);
[[nodiscard]] bool natural_less(const std::string& left, const std::string& right);

// A file or folder that appears under its name only when it is whole. Write to `path()`, then
// `publish()`; otherwise what was written is removed. Refuses a destination that exists, unless it
// is an empty folder, or a file and `overwrite` is set.
class StagedOutput {
 public:
  StagedOutput(const Path& destination, bool overwrite);
  StagedOutput(const StagedOutput&) = delete;
  StagedOutput& operator=(const StagedOutput&) = delete;
  ~StagedOutput();

  [[nodiscard]] const Path& path() const { return staged_; }
  void publish();

 private:
  Path destination_;
  Path staged_;
};

// Where the running program lies. Its modules and fulmar-train lie there too.
[[nodiscard]] Path program_folder();

}  // namespace fulmar
