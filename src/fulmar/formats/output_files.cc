#include "fulmar/formats/output_files.h"

#include <cerrno>
#include <cstring>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar {

std::string safe_file_name(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::size_t length = std::min(text.size(), kLongest);
  while (length > 0 && length < text.size() && (text[length] & 0xc0) == 0x80) --length;  // UTF-8.
  std::string name(text.substr(0, length));
  for (char& letter : name) {
    if (letter == '/' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') letter = '_';
  }
  return name.empty() || name.starts_with('.') ? '_' + name : name;
}

std::string UniqueNames::claim(const std::string& wanted) {
  const int uses = ++uses_[std::hash<std::string>()(to_lower(wanted))];
  return uses == 1 ? wanted : claim(fmt::format("{}-{}", wanted, uses));
}

Path with_folders(Path file) {
  std::filesystem::create_directories(file.parent_path());
  return file;
}

OutputFile::OutputFile(const Path& file)
    : file_(file), stream_(with_folders(file), std::ios::binary) {
  if (!stream_) throw FileError(file_, "cannot be written: {}", std::strerror(errno));
}

void OutputFile::close() {
  stream_.close();
  if (!stream_) throw FileError(file_, "cannot be written: {}", std::strerror(errno));
}

}  // namespace fulmar
