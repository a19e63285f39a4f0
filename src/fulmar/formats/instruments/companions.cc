#include <algorithm>

#include "fulmar/core/text.h"
#include "fulmar/formats/instruments/readers.h"

namespace fulmar {

Path Companions::named_by(const Path& table, std::string_view written) const {
  std::string slashed(written);
  std::ranges::replace(slashed, '\\', '/');
  const Path folder = table.parent_path();
  for (const Path& candidate : {folder / slashed, folder / Path(slashed).filename()}) {
    if (sealed_ && *candidate.lexically_normal().lexically_relative(root_).begin() == "..")
      continue;
    std::error_code unusable_name;
    if (std::filesystem::is_regular_file(candidate, unusable_name)) return candidate;
  }
  throw Error("the image {:.200} is missing", written);
}

std::optional<Path> Companions::nearest(const Path& source, std::string_view name) const {
  if (!by_name_) {
    by_name_.emplace();
    // The folder of a file that was named alone may be a whole home, so the search is bounded.
    constexpr std::size_t kMostFiles = 2'000'000;
    namespace fs = std::filesystem;
    std::error_code ignored;
    for (fs::recursive_directory_iterator entry(
             root_, fs::directory_options::skip_permission_denied, ignored);
         entry != fs::end(entry) && by_name_->size() < kMostFiles; entry.increment(ignored)) {
      if (entry.depth() >= 5) entry.disable_recursion_pending();
      by_name_->emplace(to_lower(entry->path().filename().string()), entry->path());
    }
  }
  std::optional<Path> best;
  std::ptrdiff_t most_shared = -1;
  for (auto [file, end] = by_name_->equal_range(to_lower(name)); file != end; ++file) {
    const std::ptrdiff_t shared =
        std::distance(source.begin(), std::ranges::mismatch(source, file->second).in1);
    if (shared > most_shared || (shared == most_shared && file->second < *best)) {
      most_shared = shared;
      best = file->second;
    }
  }
  return best;
}

}  // namespace fulmar
