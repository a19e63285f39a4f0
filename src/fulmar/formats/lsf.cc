#include "fulmar/formats/lsf.h"

#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "fulmar/core/error.h"
#include "fulmar/vehicle/imc_codec.h"

namespace fulmar {

std::string read_lsf(const Path& file, const PacketVisitor& visit) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(file.c_str(), "rb"), gzclose);
  if (!stream) throw FileError(file, "cannot be read: {}", std::strerror(errno));
  imc::Parser parser;
  std::string chunk(1 << 16, '\0');
  int status = Z_OK;
  try {
    for (int length = 1; length > 0;) {
      length = gzread(stream.get(), chunk.data(), chunk.size());
      if (status == Z_OK) gzerror(stream.get(), &status);  // The next read clears it.
      length > 0 ? parser.append(std::string_view(chunk).substr(0, length)) : parser.finish();
      while (const auto packet = parser.next()) visit(*packet);
    }
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
  if (status != Z_OK) {
    return fmt::format("{} after {} packets, which are kept",
                       status == Z_BUF_ERROR ? "is cut off" : "cannot be unpacked",
                       parser.packets());
  }
  if (parser.skipped_bytes() == 0) return "";
  return fmt::format("has {} damaged bytes among {} whole packets", parser.skipped_bytes(),
                     parser.packets());
}

}  // namespace fulmar
