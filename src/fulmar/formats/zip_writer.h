#pragma once

#include <memory>

#include "fulmar/core/files.h"

struct archive;

namespace fulmar {

// Members have ASCII names. The same members always give the same bytes.
class ZipWriter {
 public:
  explicit ZipWriter(const Path& file);

  // Stored as it is: for images, which are compressed already.
  void add_bytes(const std::string& name, std::string_view bytes);
  // Compressed, and read piece by piece.
  void add_file(const std::string& name, const Path& file);
  void close();

 private:
  void start_member(const std::string& name, std::int64_t size);
  void write(std::string_view bytes);
  void check(std::int64_t status) const;

  Path file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace fulmar
