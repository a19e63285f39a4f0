#include "fulmar/formats/annotations/yolo_description.h"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr int kMaxKeypoints = 1000;

// The one nearest to the top.
Path find_description(const AnnotationSource& source) {
  std::vector<Path> files = source.offered({".yaml", ".yml"});
  std::erase_if(files, [](const Path& file) { return !is_yolo_description(file); });
  if (files.empty() && !source.is_one_file()) {
    // The user may have pointed at one split of a set.
    for (const Path& folder : {source.root(), source.root().parent_path()}) {
      if (is_yolo_description(folder / "data.yaml")) return folder / "data.yaml";
    }
  }
  const auto top = std::ranges::min_element(files, {}, [](const Path& file) {
    return std::pair(std::distance(file.begin(), file.end()), file.stem() != "data");
  });
  return top == files.end() ? Path() : *top;
}

template <class Value>
std::map<std::int64_t, Value> by_class(const YAML::Node& node) {
  if (node.IsMap()) return node.as<std::map<std::int64_t, Value>>();
  std::map<std::int64_t, Value> values;
  for (const Value& value : node.as<std::vector<Value>>()) values.emplace(values.size(), value);
  return values;
}

YoloDescription read_description(const Path& file) {
  YoloDescription description{file};
  try {
    std::map<std::string, YAML::Node> keys;
    for (const auto& entry : YAML::Load(read_file(file))) {
      if (!entry.first.IsDefined()) throw FileError(file, "is a list, not a set of keys");
      if (!entry.second.IsNull()) keys.emplace(to_lower(entry.first.Scalar()), entry.second);
    }
    if (!keys.contains("names")) throw FileError(file, "has no names for its classes");
    description.names = by_class<std::string>(keys["names"]);
    if (keys.contains("kpt_shape")) {
      const auto [count, numbers] = keys["kpt_shape"].as<std::array<int, 2>>();
      if (count < 1 || count > kMaxKeypoints || (numbers != 2 && numbers != 3)) {
        throw FileError(file, "kpt_shape must be [1 to {} keypoints, 2 or 3]", kMaxKeypoints);
      }
      description.keypoint_count = count;
      description.numbers_per_keypoint = numbers;
    }
    if (keys.contains("flip_idx")) {
      description.mirrored_keypoints = keys["flip_idx"].as<std::vector<int>>();
    }
    if (keys.contains("kpt_names")) {
      description.keypoint_names = by_class<std::vector<std::string>>(keys["kpt_names"]);
    }
    if (keys.contains("path")) description.base = keys["path"].as<std::string>();
    for (const char* key : {"train", "val", "valid", "test"}) {
      if (!keys.contains(key)) continue;
      for (const std::string& place : keys[key].IsSequence()
                                          ? keys[key].as<std::vector<std::string>>()
                                          : std::vector{keys[key].as<std::string>()}) {
        description.splits.emplace_back(split_in_name(key), place);
      }
    }
  } catch (const YAML::DeepRecursion&) {
    throw FileError(file, "is nested too deep");
  } catch (const YAML::Exception& error) {
    throw FileError(file, "line {}: {}", error.mark.line + 1, error.msg);
  }
  return description;
}

}  // namespace

bool is_yolo_description(const Path& file) {
  const std::string text = to_lower(first_bytes(file));
  const auto has = [&](std::string_view word) { return text.find(word) != std::string::npos; };
  const bool has_usual_name = to_lower(file.stem().native()) == "data";
  return has("names") && (has_usual_name || has("train") || has("val") || has("nc:"));
}

YoloDescription describe_yolo(const AnnotationSource& source) {
  if (const Path file = find_description(source); !file.empty()) return read_description(file);
  YoloDescription description;
  for (const Path& file : source.offered({".txt", ".names", ".labels"})) {
    const std::string name = to_lower(file.filename().native());
    if (extension_of(file) == ".txt" && name != "classes.txt" && name != "labels.txt") continue;
    description.file = file;
    for (std::string& line : read_lines(file)) {
      description.names.emplace(description.names.size(), std::move(line));
    }
    break;
  }
  return description;
}

}  // namespace fulmar
