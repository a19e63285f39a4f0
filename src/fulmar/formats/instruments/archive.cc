#include "fulmar/formats/instruments/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <memory>

#include "fulmar/formats/table/records.h"
#include "fulmar/formats/utf8_locale.h"

namespace fulmar {
namespace {

constexpr std::int64_t kBytesPerEntry = 4096;  // What even an empty file costs on disk.

Path inner_path(const Path& file, archive_entry* entry) {
  const char* written = archive_entry_pathname(entry);
  std::string name = as_utf8(written == nullptr ? "" : written);
  std::ranges::replace(name, '\\', '/');
  Path path = Path(name).lexically_normal();
  if (path.empty() || path.is_absolute() || *path.begin() == "..") {
    throw FileError(file, "its entry \"{:.200}\" points outside the archive", name);
  }
  return path;
}

}  // namespace

bool is_archive(const Path& file) {
  const std::string extension = extension_of(file);
  return extension == ".zip" || extension == ".tar" || extension == ".tgz" ||
         (extension_of(file.stem()) == ".tar" && (extension == ".gz" || extension == ".xz"));
}

void unpack(const Path& file, const Path& folder, std::int64_t& bytes_left, Progress& progress) {
  const Utf8Locale locale;
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                      archive_read_free);
  const auto check = [&](la_ssize_t status) {
    if (status >= 0) return status;
    const char* cause = archive_error_string(reader.get());
    throw FileError(file, "the archive is damaged or cut short: {}", cause == nullptr ? "" : cause);
  };
  const auto require_room = [&](std::int64_t bytes) {
    if (bytes > bytes_left)
      throw FileError(file, "expands past the limit; if you trust it, raise --max-unpacked");
  };
  archive_read_support_format_zip_seekable(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_xz(reader.get());
  std::vector<char> buffer(1 << 16);
  check(archive_read_open_filename(reader.get(), file.c_str(), buffer.size()));
  archive_entry* entry = nullptr;
  for (int count = 0, status = 0;
       (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF; ++count) {
    if (status != ARCHIVE_WARN) check(status);
    progress.update("unpacking", count, 0);
    require_room(std::max(archive_entry_size(entry), kBytesPerEntry));
    bytes_left -= kBytesPerEntry;
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const Path inner = inner_path(file, entry);
    std::error_code shown_below;
    std::filesystem::create_directories((folder / inner).parent_path(), shown_below);
    std::ofstream out(folder / inner, std::ios::binary);
    while (const la_ssize_t size =
               check(archive_read_data(reader.get(), buffer.data(), buffer.size()))) {
      progress.throw_if_cancelled();
      require_room(size);
      bytes_left -= size;
      out.write(buffer.data(), size);
    }
    out.close();
    if (out) continue;
    // No FileError, which an import would take for a fault of this archive alone and pass over.
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) {
      throw Error("{}: cannot be unpacked: {}", file.string(), std::strerror(errno));
    }
    throw FileError(file, "{:.200} cannot be unpacked: {}", inner.string(), std::strerror(errno));
  }
}

}  // namespace fulmar
