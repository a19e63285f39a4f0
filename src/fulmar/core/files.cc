#include "fulmar/core/files.h"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "fulmar/core/digits.h"
#include "fulmar/core/error.h"
#include "fulmar/core/text.h"

namespace fulmar {

namespace fs = std::filesystem;

std::string read_file(const Path& file) {
  if (fs::is_directory(file)) throw FileError(file, "is a folder, not a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw FileError(file, "cannot be read: {}", std::strerror(errno));
  std::string bytes;
  // One byte more than a plain file holds, to meet its end at once. A pipe has no size.
  for (std::size_t wanted = fs::is_regular_file(file) ? fs::file_size(file) + 1 : 4096; stream;
       wanted = bytes.size()) {
    const std::size_t size = bytes.size();
    bytes.resize(size + wanted);
    stream.read(&bytes[size], static_cast<std::streamsize>(wanted));
    bytes.resize(size + stream.gcount());
  }
  if (!stream.eof()) throw FileError(file, "cannot be read: {}", std::strerror(errno));
  return bytes;
}

void write_file(const Path& file, std::string_view bytes) {
  std::ofstream stream(file, std::ios::binary);
  stream << bytes;
  stream.close();
  if (!stream) throw FileError(file, "cannot be written: {}", std::strerror(errno));
}

std::string extension_of(const Path& file) { return to_lower(file.extension().string()); }

bool natural_less(const std::string& left, const std::string& right) {
  // A number without its leading zeros, which is then taken off the text.
  const auto take_number = [](std::string_view& text) {
    std::string_view digits = leading_digits(text);
    text.remove_prefix(digits.size());
    while (digits.starts_with('0')) digits.remove_prefix(1);
    return std::pair(digits.size(), digits);
  };
  // Names in one folder share a long start, which can be passed over up to its last number.
  auto shared = std::ranges::mismatch(left, right).in1 - left.begin();
  while (shared > 0 && is_digit(left[shared - 1])) --shared;
  std::string_view one = std::string_view(left).substr(shared);
  std::string_view other = std::string_view(right).substr(shared);
  while (!one.empty() && !other.empty()) {
    if (is_digit(one[0]) && is_digit(other[0])) {
      if (const auto order = take_number(one) <=> take_number(other); order != 0) return order < 0;
    } else if (one[0] == other[0]) {
      one.remove_prefix(1);
      other.remove_prefix(1);
    } else {
      break;
    }
  }
  return one == other ? left < right : one < other;
}

std::vector<Path> list_files(const Path& folder) {
  if (!fs::is_directory(folder)) throw FileError(folder, "there is no such folder");
  std::vector<Path> files;
  for (fs::recursive_directory_iterator entry(folder,
                                              fs::directory_options::follow_directory_symlink);
       entry != fs::end(entry); ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__MACOSX") {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory()) {
      files.emplace_back(entry->path());
    }
  }
  std::ranges::sort(files, natural_less, &Path::native);
  return files;
}

Path program_folder() {
  static const Path folder = [] {
    Dl_info home{};
    dladdr(reinterpret_cast<void*>(&program_folder), &home);
    Path file = home.dli_fname;
#ifdef __linux__
    // For code in a program, as against a library, glibc only knows the name that was typed.
    if (file.extension() != ".so") file = "/proc/self/exe";
#endif
    return fs::canonical(file).parent_path();
  }();
  return folder;
}

}  // namespace fulmar
