#include "fulmar/jobs/process/sources.h"

#include <fstream>

#include "fulmar/core/text.h"
#include "fulmar/formats/frames/frame_file.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

std::string fingerprint_of(const FrameList& list) {
  std::string bytes(1 << 20, '\0');
  std::ifstream stream(list.path(0), std::ios::binary);
  // From the middle, since the first rows of a frame may be black.
  std::error_code unreadable;
  stream.seekg(static_cast<std::streamoff>(fs::file_size(list.path(0), unreadable) / 2));
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes.empty() ? "" : sha256(list.frames().front().file + bytes);
}

}  // namespace

std::vector<FrameSource> open_sources(const std::vector<Path>& inputs, const FrameClock& clock,
                                      Progress& progress) {
  std::map<Path, std::vector<Path>> files_by_origin;
  for (const Path& input : inputs) {
    if (!fs::exists(input)) throw FileError(input, "there is no such file or folder");
    if (fs::is_directory(input)) {
      const Path folder = fs::canonical(input);
      files_by_origin[folder] = find_frame_files(folder);
      if (!files_by_origin[folder].empty()) continue;
    } else if (is_video_file(input) || is_frame_file(input)) {
      const Path file = fs::canonical(fs::absolute(input).parent_path()) / input.filename();
      const bool is_reel =
          is_video_file(file) || (is_tiff_file(file) && open_reel(file)->measure().frames > 1);
      files_by_origin[is_reel ? file : file.parent_path()].push_back(file);
      continue;
    }
    throw FileError(input,
                    "holds no frames: they are .silc, .msilc, .bsilc, .silc_mono, .npy, PNG, "
                    "TIFF, BMP or JPEG files, or a video");
  }
  std::vector<FrameSource> sources;
  for (const auto& [origin, files] : files_by_origin) {
    const Path folder = fs::is_directory(origin) ? origin : origin.parent_path();
    sources.push_back({origin, FrameList(folder, files, clock, progress)});
  }
  return sources;
}

SampleRecord sample_for(const Dataset& dataset, const FrameSource& source,
                        std::string_view instrument) {
  const std::string fingerprint = fingerprint_of(source.list);
  const auto stored_name = dataset.value<std::string>(
      "SELECT name FROM samples WHERE instrument = ?3 AND (source = ?1 OR fingerprint = ?2) "
      "AND json_extract(extra, '$.group') IS ?4 ORDER BY source = ?1 DESC",
      source.origin.native(), fingerprint, instrument, source.group);
  SampleRecord sample{.instrument = std::string(instrument)};
  if (stored_name) {
    sample = *find_sample(dataset, *stored_name);
  } else {
    const Path own =
        fs::is_directory(source.origin) ? source.origin.filename() : source.origin.stem();
    sample.name = free_sample_name(dataset, source.group.empty() ? own.string() : source.group);
  }
  sample.source = source.origin;
  sample.fingerprint = fingerprint;
  return sample;
}

}  // namespace fulmar
