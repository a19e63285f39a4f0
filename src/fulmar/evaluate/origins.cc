#include "fulmar/evaluate/origins.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <regex>

#include "fulmar/core/angles.h"
#include "fulmar/core/error.h"
#include "fulmar/core/files.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

std::optional<UnixTime> date_in(const std::string& text) {
  static const std::regex date(R"((?:^|\D)((?:19|20)\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d))");
  std::smatch match;
  if (!std::regex_search(text, match, date)) return std::nullopt;
  try {
    return utc_time(std::stoi(match[1]), std::stoi(match[3]), std::stoi(match[4]));
  } catch (const Error&) {
    return std::nullopt;  // Digits that only look like a date.
  }
}

std::string sample_in(const std::string& name) {
  static const std::regex number(R"([-_ ]?([a-z]?\d+))");
  std::smatch match;
  for (const std::string_view word :
       {"slide", "plate", "sample", "haul", "cast", "dive", "video", "station", "site"}) {
    const std::size_t at = name.find(word);
    if (at == std::string::npos || (at > 0 && name[at - 1] >= 'a' && name[at - 1] <= 'z')) continue;
    if (std::regex_search(name.begin() + at + word.size(), name.end(), match, number,
                          std::regex_constants::match_continuous)) {
      return std::string(word) + match.str(1);
    }
  }
  for (const std::string_view video : {"_mov-", "_mp4-", "_avi-"}) {
    if (const std::size_t at = name.find(video); at != std::string::npos) return name.substr(0, at);
  }
  return "";
}

std::string square_name(GeoPoint place, int north, int east) {
  constexpr double kSquareDeg = 0.01;
  const double row = std::floor(place.latitude / kSquareDeg) + north;
  const double shrink = std::cos(row * kSquareDeg * kDegree);
  const double column = std::floor(place.longitude * shrink / kSquareDeg) + east;
  return fmt::format("place {:.2f} {:.2f}", row * kSquareDeg, column * kSquareDeg / shrink);
}

}  // namespace

ImageOrigin origin_in_name(std::string_view file) {
  constexpr std::size_t kLongestName = 255;
  const std::string stem = Path(file).stem().string().substr(0, kLongestName);
  const std::size_t variant = stem.find(".rf.");
  const std::string name = to_lower(stem.substr(0, variant));
  ImageOrigin origin;
  if (variant != std::string::npos) {
    origin.individual = std::stoll(sha256(name).substr(0, 15), nullptr, 16);
  }
  // Most names are a plain number, which is no date even if it looks like one.
  if (parse_number(name) && name.size() < 16) return origin;
  origin.time = time_in_name(name);
  if (!origin.time) origin.time = date_in(name);
  origin.sample = sample_in(name);
  return origin;
}

std::string group_name(const ImageOrigin& origin, std::string_view kind) {
  static const std::map<std::string_view, std::size_t> stamp_lengths = {
      {"year", 4}, {"month", 7}, {"day", 10}, {"hour", 13}, {"minute", 16}};
  if (kind == "sample") return origin.sample.empty() ? "" : "sample " + origin.sample;
  if (kind == "place") return origin.place ? square_name(*origin.place, 0, 0) : "";
  if (kind == "frame") return origin.frame == 0 ? "" : fmt::format("frame {}", origin.frame);
  const auto length = stamp_lengths.find(kind);
  if (!origin.time || length == stamp_lengths.end()) return "";
  return fmt::format("{} {}", kind, format_time(*origin.time).substr(0, length->second));
}

std::vector<std::string> group_and_neighbours(const ImageOrigin& origin, std::string_view kind) {
  if (kind != "place" || !origin.place) return {group_name(origin, kind)};
  std::vector<std::string> names;
  for (const int north : {0, -1, 1}) {
    for (const int east : {0, -1, 1}) names.push_back(square_name(*origin.place, north, east));
  }
  return names;
}

void Domain::add(const ImageOrigin& origin) {
  for (const std::string& kind : kinds) {
    if (std::string name = group_name(origin, kind); !name.empty()) groups.insert(std::move(name));
  }
}

std::optional<bool> Domain::contains(const ImageOrigin& origin) const {
  std::optional<bool> inside;
  for (const std::string& kind : kinds) {
    const auto first = groups.lower_bound(kind);
    if (first == groups.end() || !first->starts_with(kind)) continue;
    const std::vector<std::string> names = group_and_neighbours(origin, kind);
    if (names[0].empty()) continue;
    inside = std::ranges::any_of(names, [&](const auto& name) { return groups.contains(name); });
    if (!*inside) break;
  }
  return inside;
}

}  // namespace fulmar
