#include "fulmar/formats/instruments/problems.h"

namespace fulmar {

void Problems::add(const std::string& kind, std::string_view message) {
  constexpr int kShown = 10;
  ++total_;
  const std::int64_t count = ++counts_[kind];
  if (count <= kShown) progress_.warn(shown(message));
  if (count == kShown + 1) progress_.warn(fmt::format("further {} are only counted", kind));
}

void Problems::name_as(const Path& folder, const Path& archive) {
  archives_[folder.string()] = shown(archive.string());
}

std::string Problems::shown(std::string_view text) const {
  std::string result(text);
  for (const auto& [folder, archive] : archives_) {
    for (std::size_t at = 0; (at = result.find(folder, at)) != std::string::npos;
         at += archive.size()) {
      result.replace(at, folder.size(), archive);
    }
  }
  return result;
}

}  // namespace fulmar
