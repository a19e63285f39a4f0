#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {
namespace {

std::string richest_task(const AnnotationFeed& feed) {
  bool any_keypoints = false;
  std::set<bool> outlined;
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& /*save*/) {
    for (const Annotation& object : image.objects) {
      any_keypoints = any_keypoints || !object.keypoints.empty();
      outlined.insert(!object.polygons.empty() || !object.mask.empty());
    }
  });
  return any_keypoints ? "pose" : outlined == std::set{true} ? "segment" : "detect";
}

// Seven decimals are a hundredth of a pixel up to a side of 200,000.
std::string shares(double x, double y, cv::Size image) {
  return fmt::format(" {:.7f} {:.7f}", std::clamp(x / image.width, 0.0, 1.0),
                     std::clamp(y / image.height, 0.0, 1.0));
}

std::string outline_line(const Annotation& object, cv::Size image, Losses& losses) {
  Polygon ring = join_rings(object.mask.empty() ? object.polygons : trace_outlines(object.mask));
  const auto [x, y, width, height] = object.box;
  if (ring.empty()) {
    ring = {{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}};
    ++losses["boxes without an outline, which become rectangles"];
  }
  const Box own = bounds(std::vector<Polygon>{ring});
  if (std::hypot(std::hypot(own.x - x, own.y - y), own.width - width, own.height - height) > 0.01) {
    ++losses["boxes that differ from their outline's"];
  }
  std::string line;
  for (const cv::Point2d& point : ring) line += shares(point.x, point.y, image);
  return line;
}

std::string box_line(const Annotation& object, std::size_t keypoint_count, cv::Size image) {
  const auto [x, y, width, height] = object.box;
  std::string line = shares(x + width / 2, y + height / 2, image) + shares(width, height, image);
  std::vector<Keypoint> points = object.keypoints;
  points.resize(keypoint_count);
  for (const Keypoint& point : points) {
    line += fmt::format("{} {}", shares(point.x, point.y, image), point.visibility);
  }
  return line;
}

std::string description_of(const std::vector<AnnotationClass>& classes, std::size_t keypoint_count,
                           bool has_test) {
  YAML::Emitter yaml;
  yaml << YAML::BeginMap << "train" << "images/train" << "val" << "images/val";
  if (has_test) yaml << "test" << "images/test";
  // Quoted, or a class called "no" or "1.10" would not be read as text.
  yaml << "nc" << classes.size() << "names" << YAML::BeginSeq;
  for (const AnnotationClass& each : classes) yaml << YAML::DoubleQuoted << each.name;
  yaml << YAML::EndSeq;
  if (keypoint_count > 0) {
    yaml << "kpt_shape" << YAML::Flow << std::vector<std::size_t>{keypoint_count, 3};
    if (classes[0].mirrored_keypoints.size() == keypoint_count) {
      yaml << "flip_idx" << YAML::Flow << classes[0].mirrored_keypoints;
    }
    yaml << "kpt_names" << YAML::BeginMap;
    for (std::size_t index = 0; index < classes.size(); ++index) {
      std::vector<std::string> names = classes[index].keypoint_names;
      while (names.size() < keypoint_count) names.push_back(fmt::format("unused_{}", names.size()));
      yaml << index << YAML::Flow << YAML::BeginSeq;
      for (const std::string& name : names) yaml << YAML::DoubleQuoted << name;
      yaml << YAML::EndSeq;
    }
    yaml << YAML::EndMap;
  }
  yaml << YAML::EndMap << YAML::Newline;
  return yaml.c_str();
}

}  // namespace

Losses write_yolo(const AnnotationFeed& feed, const Path& folder, std::string task) {
  if (task == "auto") task = richest_task(feed);
  std::size_t keypoint_count = 0;
  if (task == "pose") {
    for (const AnnotationClass& each : feed.classes) {
      keypoint_count = std::max(keypoint_count, each.keypoint_names.size());
    }
    if (keypoint_count == 0) throw Error("there are no keypoints to write for --task pose");
  }
  Losses losses;
  bool has_test = false;
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& save_image) {
    const Path below = Path(image.split.empty() ? "train" : image.split) / image.name;
    has_test = has_test || image.split == "test";
    save_image(folder / "images" / below);
    if (image.label_file.empty()) return;
    std::string lines;
    for (const Annotation& object : image.objects) {
      count_losses(object, {.outlines = task == "segment", .keypoints = task == "pose"}, losses);
      lines += fmt::format("{}{}\n", object.class_index,
                           task == "segment" ? outline_line(object, image.size, losses)
                                             : box_line(object, keypoint_count, image.size));
    }
    write_file(with_folders((folder / "labels" / below).replace_extension(".txt")), lines);
  });
  // Without a split of their own, train and val stay empty rather than share their images.
  for (const char* split : {"images/train", "images/val"}) {
    std::filesystem::create_directories(folder / split);
  }
  write_file(folder / "data.yaml", description_of(feed.classes, keypoint_count, has_test));
  return losses;
}

}  // namespace fulmar
