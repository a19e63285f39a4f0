#pragma once

// Files that an export writes, named after whatever people called their samples and classes.

#include <fstream>
#include <unordered_map>

#include "fulmar/core/files.h"

namespace fulmar {

// One part of a path: it cannot leave its folder, be hidden, or be too long.
[[nodiscard]] std::string safe_file_name(std::string_view text);

// Hands out each name once, whatever its letter case: a, then a-2, a-3.
class UniqueNames {
 public:
  [[nodiscard]] std::string claim(const std::string& wanted);

 private:
  std::unordered_map<std::size_t, int> uses_;  // By hash, to stay small for millions of names.
};

// Makes the folders above a file, and returns the file.
[[nodiscard]] Path with_folders(Path file);

// A file written as a stream. `close` throws FileError if any of it failed.
class OutputFile {
 public:
  explicit OutputFile(const Path& file);

  [[nodiscard]] std::ostream& stream() { return stream_; }
  void close();

 private:
  Path file_;
  std::ofstream stream_;
};

}  // namespace fulmar
