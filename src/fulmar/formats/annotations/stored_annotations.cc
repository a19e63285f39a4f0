#include "fulmar/formats/annotations/stored_annotations.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "fulmar/core/dump_json.h"
#include "fulmar/store/drawing_state.h"

namespace fulmar {
namespace {

using Json = nlohmann::json;

Json object_in(std::string_view text) { return text.empty() ? Json::object() : Json::parse(text); }

std::string text_of(const Json& value) { return value.empty() ? "" : dump_json(value); }

std::vector<cv::Point2d> points_in(const Json& numbers, std::size_t stride) {
  std::vector<cv::Point2d> points;
  for (std::size_t at = 0; at + stride <= numbers.size(); at += stride) {
    points.emplace_back(numbers[at].get<double>(), numbers[at + 1].get<double>());
  }
  return points;
}

}  // namespace

ObjectDetails details_of(const Annotation& object, cv::Size image) {
  Json polygons;
  for (const Polygon& ring : object.polygons) {
    Json& numbers = polygons.emplace_back(Json::array());
    for (const cv::Point2d& point : ring) numbers.insert(numbers.end(), {point.x, point.y});
  }
  Json keypoints = Json::array();
  for (const Keypoint& point : object.keypoints) {
    keypoints.insert(keypoints.end(), {point.x, point.y, point.visibility});
  }
  Json extra = object_in(object.extra);
  if (object.crowd) extra["iscrowd"] = 1;
  if (object.difficult) extra["difficult"] = 1;
  return {pixels_of(object, image), text_of(polygons), text_of(keypoints), text_of(extra)};
}

Annotation annotation_from(ObjectDetails details) {
  Annotation object;
  for (const Json& ring : object_in(details.polygons))
    object.polygons.push_back(points_in(ring, 2));
  if (object.polygons.empty()) object.mask = std::move(details.mask);
  const Json numbers = object_in(details.keypoints);
  for (const cv::Point2d& point : points_in(numbers, 3)) {
    object.keypoints.push_back({point.x, point.y, numbers[3 * object.keypoints.size() + 2]});
  }
  Json extra = object_in(details.extra);
  object.crowd = extra.erase("iscrowd") > 0;
  object.difficult = extra.erase("difficult") > 0;
  object.extra = text_of(extra);
  return object;
}

std::string taxon_extra_of(const AnnotationClass& annotation_class) {
  Json extra{{"annotated", true}};
  if (!annotation_class.parent.empty()) extra["supercategory"] = annotation_class.parent;
  if (!annotation_class.keypoint_names.empty())
    extra["keypoints"] = annotation_class.keypoint_names;
  if (!annotation_class.skeleton.empty()) extra["skeleton"] = annotation_class.skeleton;
  if (!annotation_class.mirrored_keypoints.empty()) {
    extra["mirrored_keypoints"] = annotation_class.mirrored_keypoints;
  }
  return text_of(extra);
}

AnnotationClass class_from(std::string name, std::string_view taxon_extra) {
  const Json extra = object_in(taxon_extra);
  AnnotationClass none;
  return {std::move(name), extra.value("supercategory", none.parent),
          extra.value("keypoints", none.keypoint_names), extra.value("skeleton", none.skeleton),
          extra.value("mirrored_keypoints", none.mirrored_keypoints)};
}

std::string sample_extra_of(std::string_view split) {
  return text_of({{"annotated", true}, {"split", split}});
}

std::string split_of(const SampleRecord& sample) {
  if (sample.extra.find(R"("split":)") == std::string::npos) return "";
  const Json split = object_in(sample.extra)["split"];
  return split == "train" || split == "val" || split == "test" ? split.get<std::string>() : "";
}

bool is_annotated(std::string_view extra) {
  return extra.find(R"("annotated":true)") != std::string_view::npos;
}

bool is_finished(const SampleRecord& sample, const FrameRecord& frame) {
  if (const DrawingState state = drawing_state(frame); state != DrawingState::kNone) {
    return state == DrawingState::kFinished;
  }
  return is_annotated(sample.extra) &&
         frame.extra.find(R"("unlabelled":true)") == std::string::npos;
}

std::string frame_extra_of(const AnnotatedImage& image) {
  Json extra = object_in(image.extra);
  if (image.label_file.empty()) extra["unlabelled"] = true;
  // A model's guesses do not say what is not there.
  if (std::ranges::any_of(image.objects,
                          [](const Annotation& each) { return each.score.has_value(); })) {
    extra["drawing"] = "waiting";
  }
  return text_of(extra);
}

AnnotatedImage image_from(const FrameRecord& frame) {
  AnnotatedImage image{.name = frame.name,
                       .size = {frame.width_px.value_or(0), frame.height_px.value_or(0)}};
  Json extra = object_in(frame.extra);
  if (extra.erase("unlabelled") == 0) image.label_file = frame.name;
  extra.erase("drawing");
  image.extra = text_of(extra);
  return image;
}

}  // namespace fulmar
