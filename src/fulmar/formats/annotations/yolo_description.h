#pragma once

#include "fulmar/formats/annotations/source.h"

namespace fulmar {

// What data.yaml, or a plain list of class names, says about the set.
struct YoloDescription {
  Path file;
  std::map<std::int64_t, std::string> names;
  std::size_t keypoint_count = 0;
  std::size_t numbers_per_keypoint = 0;
  std::vector<int> mirrored_keypoints;
  std::map<std::int64_t, std::vector<std::string>> keypoint_names;
  std::string base;
  std::vector<std::pair<std::string, std::string>> splits;  // With a folder or a list of images.
};

// Whether a YAML file looks like YOLO's data.yaml.
[[nodiscard]] bool is_yolo_description(const Path& file);

// Without names if the source has neither file.
[[nodiscard]] YoloDescription describe_yolo(const AnnotationSource& source);

}  // namespace fulmar
