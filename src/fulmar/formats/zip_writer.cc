#include "fulmar/formats/zip_writer.h"

#include <archive.h>
#include <archive_entry.h>

#include <cstring>
#include <fstream>

#include "fulmar/core/error.h"

namespace fulmar {

ZipWriter::ZipWriter(const Path& file)
    : file_(file), archive_(archive_write_new(), archive_write_free) {
  check(archive_write_set_format_zip(archive_.get()));
  check(archive_write_set_options(archive_.get(), "zip:compression-level=1"));
  check(archive_write_set_bytes_per_block(archive_.get(), 1 << 20));
  check(archive_write_open_filename(archive_.get(), file.c_str()));
}

void ZipWriter::check(std::int64_t status) const {
  if (status >= 0) return;
  throw FileError(file_, "cannot be written: {}", std::strerror(archive_errno(archive_.get())));
}

void ZipWriter::start_member(const std::string& name, std::int64_t size) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), size);
  check(archive_write_header(archive_.get(), entry.get()));
}

void ZipWriter::write(std::string_view bytes) {
  check(archive_write_data(archive_.get(), bytes.data(), bytes.size()));
}

void ZipWriter::add_bytes(const std::string& name, std::string_view bytes) {
  check(archive_write_zip_set_compression_store(archive_.get()));
  start_member(name, std::ssize(bytes));
  write(bytes);
}

void ZipWriter::add_file(const std::string& name, const Path& file) {
  check(archive_write_zip_set_compression_deflate(archive_.get()));
  start_member(name, static_cast<std::int64_t>(std::filesystem::file_size(file)));
  std::ifstream stream(file, std::ios::binary);
  std::string piece(std::size_t{1} << 20, '\0');
  while (stream.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    write(std::string_view(piece).substr(0, stream.gcount()));
  }
  if (!stream.eof()) throw FileError(file, "cannot be read");
}

void ZipWriter::close() { check(archive_write_close(archive_.get())); }

}  // namespace fulmar
