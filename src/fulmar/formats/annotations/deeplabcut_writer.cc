#include <nlohmann/json.hpp>
#include <sstream>

#include "fulmar/core/table.h"
#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {
namespace {

constexpr std::string_view kScorer = "fulmar";

// The objects that have keypoints, each under the name of its columns.
std::map<std::string, const Annotation*> individuals_in(const AnnotatedImage& image) {
  std::map<std::string, const Annotation*> individuals;
  for (const Annotation& object : image.objects) {
    if (object.keypoints.empty()) continue;
    const auto given =
        nlohmann::json::parse(object.extra.empty() ? "{}" : object.extra)["individual"];
    std::string name = given.is_string() ? given.get<std::string>() : "";
    for (int number = 1; name.empty() || individuals.contains(name); ++number) {
      name = fmt::format("individual{}", number);
    }
    individuals[name] = &object;
  }
  return individuals;
}

// Individual and body part. Every animal has every part; "single" has parts of its own.
std::vector<std::pair<std::string, std::string>> columns_of(const AnnotationFeed& feed) {
  std::vector<std::string> individuals;
  std::array<std::vector<std::string>, 2> parts;
  const auto note = [](std::vector<std::string>& names, const std::string& name) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  };
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& /*save*/) {
    for (const auto& [name, object] : individuals_in(image)) {
      note(individuals, name);
      for (const std::string& part : feed.classes[object->class_index].keypoint_names) {
        note(parts[name == "single" ? 1 : 0], part);
      }
    }
  });
  std::vector<std::pair<std::string, std::string>> columns;
  for (const std::string& name : individuals) {
    for (const std::string& part : parts[name == "single" ? 1 : 0])
      columns.emplace_back(name, part);
  }
  return columns;
}

std::string header_of(const std::vector<std::pair<std::string, std::string>>& columns) {
  std::array<std::vector<Cell>, 4> rows{{{"scorer"}, {"individuals"}, {"bodyparts"}, {"coords"}}};
  for (const auto& [individual, part] : columns) {
    rows[0].insert(rows[0].end(), 2, kScorer);
    rows[1].insert(rows[1].end(), 2, individual);
    rows[2].insert(rows[2].end(), 2, part);
    rows[3].insert(rows[3].end(), {"x", "y"});
  }
  const bool one_animal = columns.front().first == columns.back().first;
  std::ostringstream text;
  for (const std::vector<Cell>& row : rows) {
    if (!one_animal || &row != &rows[1]) CsvWriter(text).row(row);
  }
  return text.str();
}

}  // namespace

Losses write_deeplabcut(const AnnotationFeed& feed, const Path& folder) {
  const auto columns = columns_of(feed);
  if (columns.empty()) throw Error("no object has keypoints, and DeepLabCut holds nothing else");
  Losses losses;
  std::map<Path, std::ostringstream> tables;  // By video, of which there may be thousands.
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& save_image) {
    // DeepLabCut wants exactly one folder, the video's, between labeled-data and an image.
    const Path name = image.name;
    std::string video = safe_file_name(name.parent_path().native());
    if (!name.has_parent_path()) video = image.split.empty() ? "images" : image.split;
    const Path file = Path("labeled-data") / video / name.filename();
    save_image(folder / file);
    const auto individuals = individuals_in(image);
    std::vector<Cell> row{file.string()};
    for (const auto& [individual, part] : columns) {
      Keypoint point;
      if (const auto found = individuals.find(individual); found != individuals.end()) {
        const Annotation& object = *found->second;
        const auto& names = feed.classes[object.class_index].keypoint_names;
        const std::size_t index = std::ranges::find(names, part) - names.begin();
        if (index < object.keypoints.size()) point = object.keypoints[index];
      }
      if (point.visibility == 1) ++losses["marks of a hidden point"];
      for (const double coordinate : {point.x, point.y}) {
        row.push_back(point.visibility > 0 ? Cell(rounded(coordinate)) : Cell());
      }
    }
    CsvWriter(tables[file.parent_path()]).row(row);
    for (const Annotation& object : image.objects) {
      ++losses[object.keypoints.empty() ? "objects without keypoints" : "boxes and classes"];
      count_losses(object,
                   {.keypoints = true, .extra = object.extra.starts_with("{\"individual\"")},
                   losses);
    }
  });
  for (const auto& [video, rows] : tables) {
    write_file(with_folders(folder / video / fmt::format("CollectedData_{}.csv", kScorer)),
               header_of(columns) + rows.str());
  }
  return losses;
}

}  // namespace fulmar
