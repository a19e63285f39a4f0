// The served folder: what is in it, uploads and downloads.

#include <sys/stat.h>

#include <atomic>
#include <deque>
#include <fstream>

#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/formats/utf8_locale.h"
#include "fulmar/formats/zip_writer.h"
#include "fulmar/store/dataset.h"
#include "server/job_runner.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;
using Json = CheckedJson;

constexpr std::size_t kMostListed = 2000;
// The search for datasets and models passes over the rest of a folder of frames or crops.
constexpr int kMostOtherFilesInFolder = 500;
constexpr int kMostFoldersSearched = 500;
constexpr std::uintmax_t kSpareDiskBytes = 256 << 20;

bool is_dataset_name(const Path& file) { return extension_of(file) == ".fulmar"; }

// Leaves out hidden files, SQLite's side files, and links that lead outside.
bool is_shown(const ServedFolder& folder, const fs::directory_entry& entry) {
  if (entry.path().filename().native().starts_with('.')) return false;
  if (extension_of(entry).starts_with(".fulmar-")) return false;
  return !entry.is_symlink() || folder.holds(entry);
}

fs::directory_iterator entries_of(const Path& folder) {
  return {folder, fs::directory_options::skip_permission_denied};
}

Json describe(const ServedFolder& folder, const Path& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return {{"path", path.lexically_relative(folder.root())},
          {"folder", S_ISDIR(status.st_mode)},
          {"bytes", status.st_size},
          {"modified", status.st_mtime}};
}

Response workspace(const Request& request) {
  const ServedFolder& folder = request.workbench.folder;
  std::vector<Path> found;
  std::deque waiting{folder.root()};
  for (int searched = 0; !waiting.empty() && searched < kMostFoldersSearched; ++searched) {
    int others = 0;
    for (const auto& entry : entries_of(waiting.front())) {
      if (!is_shown(folder, entry)) continue;
      if (entry.is_directory()) {
        if (!entry.is_symlink()) waiting.push_back(entry);
      } else if (is_dataset_name(entry) || extension_of(entry) == ".onnx") {
        found.push_back(entry);
      } else if (searched > 0 && ++others > kMostOtherFilesInFolder) {
        break;
      }
    }
    waiting.pop_front();
  }
  std::ranges::sort(found, natural_less, &Path::native);
  Json answer = {{"version", version()},
                 {"folder", folder.root()},
                 {"dataset", request.workbench.first_dataset},
                 {"vehicles", request.workbench.jobs.vehicles()},
                 {"datasets", Json::array()},
                 {"models", Json::array()}};
  for (const Path& file : found) {
    answer[is_dataset_name(file) ? "datasets" : "models"].push_back(describe(folder, file));
  }
  return json_response(answer);
}

Response list(const Request& request) {
  const ServedFolder& folder = request.workbench.folder;
  const Path place = folder.resolve(request.find("path").value_or("."));
  if (!fs::is_directory(place)) throw NotFound("{}: there is no such folder", request.text("path"));
  std::vector<std::pair<bool, std::string>> names;  // Folders first.
  for (const auto& entry : entries_of(place)) {
    if (is_shown(folder, entry)) names.emplace_back(!entry.is_directory(), entry.path().filename());
  }
  const auto shown_end = names.begin() + std::min(names.size(), kMostListed);
  std::partial_sort(names.begin(), shown_end, names.end(), [](const auto& one, const auto& other) {
    return one.first != other.first ? other.first : natural_less(one.second, other.second);
  });
  Json entries = Json::array();
  for (auto name = names.begin(); name != shown_end; ++name) {
    entries.push_back(describe(folder, place / name->second));
  }
  return json_response({{"entries", std::move(entries)}, {"count", names.size()}});
}

Path temporary_file(const ServedFolder& folder) {
  static std::atomic<int> count = 0;
  return folder.scratch() / fmt::format("download-{}", ++count);
}

// A dataset that is in use lies partly in its side files, and only SQLite may open it here.
Path snapshot(const ServedFolder& folder, const Path& file) {
  Path copy = temporary_file(folder);
  Dataset dataset(file);
  dataset.execute("PRAGMA query_only = OFF");
  dataset.execute("VACUUM INTO ?", copy.string());
  return copy;
}

Path zip_of(const ServedFolder& folder, const Path& place) {
  const Utf8Locale locale;
  Path file = temporary_file(folder);
  ZipWriter zip(file);
  folder.check_links_under(place);
  for (const Path& member : list_files(place)) {
    const fs::directory_entry entry(member);
    if (!is_shown(folder, entry) || !entry.is_regular_file()) continue;
    const Path source = folder.resolve(member);
    const Path copy = is_dataset_name(source) ? snapshot(folder, source) : Path();
    zip.add_file(member.lexically_relative(place), copy.empty() ? source : copy);
    if (!copy.empty()) fs::remove(copy);
  }
  zip.close();
  return file;
}

Response download(const Request& request) {
  const ServedFolder& folder = request.workbench.folder;
  const Path path = request.path("path");
  Response response{
      .type = "application/octet-stream", .file = path, .download_name = path.filename()};
  if (fs::is_directory(path)) {
    response.file = zip_of(folder, path);
    response.download_name += ".zip";
  } else if (!fs::is_regular_file(path) || !is_shown(folder, fs::directory_entry(path))) {
    throw NotFound("{}: there is no such file", request.text("path"));
  } else if (is_dataset_name(path) || path.filename() == request.workbench.first_dataset) {
    response.file = snapshot(folder, path);
  }
  response.remove_file = response.file != path;
  return response;
}

// A file comes in pieces, in order, and gets its name once it is whole.
Response upload(const Request& request) {
  const ServedFolder& folder = request.workbench.folder;
  const Path path = request.path("path");
  const std::string name = request.text("path");
  const std::uintmax_t offset = request.find_integer("offset").value_or(0);
  const std::uintmax_t size = request.find_integer("size").value_or(request.body.size());
  if (fs::exists(path)) throw Error("{}: already exists, and is not replaced", name);
  if (extension_of(path).starts_with(".fulmar-")) {
    throw Forbidden("{}: such names are kept for a dataset's side files", name);
  }
  if (offset > size || request.body.size() > size - offset) {
    throw UsageError("{}: the piece ends beyond the file's size", name);
  }
  const std::uintmax_t room = fs::space(folder.root()).available;
  if (size - offset > room - std::min(room, kSpareDiskBytes)) {
    throw Error("{}: the disk has no room for it", name);
  }
  const Path part = folder.scratch() / sha256(fmt::format("{} {}", size, path.string()));
  if (offset > 0 && (!fs::exists(part) || fs::file_size(part) != offset)) {
    throw UsageError("{}: a piece is missing; upload it again from the start", name);
  }
  std::ofstream stream(part, std::ios::binary | (offset > 0 ? std::ios::app : std::ios::trunc));
  stream << request.body;
  stream.close();
  if (!stream) throw Error("{}: cannot be written; is the disk full, or the folder locked?", name);
  const bool whole = offset + request.body.size() == size;
  if (whole) {
    StagedOutput output(path, false);
    std::error_code other_disk;
    fs::rename(part, output.path(), other_disk);
    if (other_disk) fs::copy_file(part, output.path());
    fs::remove(part);
    output.publish();
  }
  return json_response({{"path", folder.relative(path)}, {"whole", whole}});
}

const RouteRegistration registration{{"GET /api/workspace", workspace},
                                     {"GET /api/files", list},
                                     {"GET /api/download", download},
                                     {"POST /api/upload", upload}};

}  // namespace
}  // namespace fulmar
