#include "fulmar/infer/images/image_model_info.h"

#include "fulmar/core/checked_json.h"
#include "fulmar/core/dump_json.h"
#include "fulmar/core/error.h"

namespace fulmar {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScaleRule, input_side_px, least_side_px, most_side_px)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValueRule, name, logarithmic, intercept, slope, spread,
                                   interval_factor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AnnotationClass, name, keypoint_names, skeleton,
                                   mirrored_keypoints)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ImageModelInfo, classes, distractors, merged, min_score,
                                   min_area_px, object_fills_image, may_mirror, always_mirror,
                                   values, members)

namespace {

using Json = CheckedJson;

std::string text_of(const Json& value) { return dump_json(value); }

bool is_sane(const AnnotationClass& each) {
  const auto is_point = [&](int at) { return at >= 0 && at < std::ssize(each.keypoint_names); };
  return each.mirrored_keypoints.empty() ||
         (each.mirrored_keypoints.size() == each.keypoint_names.size() &&
          std::ranges::all_of(each.mirrored_keypoints, is_point));
}

bool is_sane(const ImageModelInfo& info) {
  const ScaleRule& scale = info.scale;
  return !info.classes.empty() && info.members >= 1 && info.members <= 100 &&
         scale.input_side_px >= 1 && scale.input_side_px <= 1e5 && scale.least_side_px >= 1 &&
         scale.least_side_px <= scale.most_side_px &&
         std::ranges::all_of(info.classes, [](const auto& each) { return is_sane(each); });
}

}  // namespace

std::vector<std::string> ImageModelInfo::point_names() const {
  std::vector<std::string> names;
  for (const AnnotationClass& each : classes) {
    for (const std::string& name : each.keypoint_names) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::vector<std::vector<int>> ImageModelInfo::point_slots() const {
  const std::vector<std::string> names = point_names();
  std::vector<std::vector<int>> slots(output_classes());
  for (std::size_t index = 0; index < classes.size(); ++index) {
    for (const std::string& name : classes[index].keypoint_names) {
      slots[index].push_back(std::ranges::find(names, name) - names.begin());
    }
  }
  return slots;
}

std::map<std::string, std::string> to_metadata(const ImageModelInfo& info) {
  Json names = Json::array();
  for (const AnnotationClass& each : info.classes) names.push_back(each.name);
  return {{"task", std::string(name_of(info.task))},
          {"classes", text_of(names)},
          {"preprocessing", text_of(info.scale)},
          {"decoding", text_of(info)}};
}

ImageModelInfo image_model_info(const std::map<std::string, std::string>& metadata) {
  for (const char* key : {"task", "preprocessing", "decoding"}) {
    if (!metadata.contains(key)) throw Error("its metadata does not give its {}", key);
  }
  const auto task = image_task_named(metadata.at("task"));
  if (!task) throw Error("its task is \"{}\"", metadata.at("task"));
  ImageModelInfo info{.task = *task};
  try {
    Json::parse(metadata.at("decoding")).get_to(info);
    Json::parse(metadata.at("preprocessing")).get_to(info.scale);
  } catch (const Json::exception& error) {
    throw Error("its metadata is damaged ({})", error.what());
  }
  if (!is_sane(info)) throw Error("its metadata is out of range");
  return info;
}

}  // namespace fulmar
