#include "fulmar/infer/model_info.h"

#include "fulmar/core/checked_json.h"
#include "fulmar/core/dump_json.h"
#include "fulmar/core/error.h"

namespace fulmar {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CropFormat, width_px, height_px, channels, aligned, margin,
                                   stretch)

namespace {

using Json = CheckedJson;

constexpr const char* kTask = "classify";
constexpr int kLargestInputPx = 2048;

bool is_sane(const CropFormat& crop) {
  return std::min(crop.width_px, crop.height_px) >= 8 &&
         std::max(crop.width_px, crop.height_px) <= kLargestInputPx &&
         (crop.channels == 1 || crop.channels == 3) && crop.margin >= 0.1 && crop.margin <= 10 &&
         crop.stretch >= 0 && crop.stretch <= 1;
}

}  // namespace

ModelMetadata to_metadata(const ModelInfo& info) {
  const Json limits = {{"needs_colour", info.needs_colour}, {"min_size_px", info.min_size_px}};
  const auto names = [](const auto& list) { return dump_json(Json(list)); };
  ModelMetadata metadata = {{"task", kTask},
                            {"method", info.method},
                            {"classes", names(info.classes)},
                            {"merged", names(info.merged)},
                            {"tags", names(info.tags)},
                            {"descriptors", names(info.descriptors)},
                            {"views", std::to_string(info.views)},
                            {"preprocessing", Json(info.crop).dump()},
                            {"limits", limits.dump()},
                            {"calibration", Json({{"temperature", info.temperature}}).dump()},
                            {"scores", info.scores},
                            {"card", info.card},
                            {"split", info.split},
                            {"novelty", info.novelty},
                            {"history", info.history},
                            {"network", info.network}};
  std::erase_if(metadata, [](const auto& entry) { return entry.second.empty(); });
  return metadata;
}

ModelInfo from_metadata(const ModelMetadata& metadata) {
  const auto entry = [&](const std::string& key) -> const std::string& {
    const auto found = metadata.find(key);
    if (found == metadata.end()) throw Error("its metadata does not give its {}", key);
    return found->second;
  };
  const auto entry_or = [&](const std::string& key, const char* otherwise = "") -> std::string {
    return metadata.contains(key) ? metadata.at(key) : otherwise;
  };
  if (entry("task") != kTask) throw Error("its task is \"{}\"", entry("task"));
  ModelInfo info;
  try {
    Json::parse(entry("classes")).get_to(info.classes);
    Json::parse(entry_or("merged", "{}")).get_to(info.merged);
    Json::parse(entry_or("tags", "[]")).get_to(info.tags);
    Json::parse(entry_or("descriptors", "[]")).get_to(info.descriptors);
    Json::parse(entry_or("views", "1")).get_to(info.views);
    Json::parse(entry("preprocessing")).get_to(info.crop);
    const Json limits = Json::parse(entry("limits"));
    limits.at("needs_colour").get_to(info.needs_colour);
    limits.at("min_size_px").get_to(info.min_size_px);
    Json::parse(entry("calibration")).at("temperature").get_to(info.temperature);
  } catch (const Json::exception& error) {
    throw Error("its metadata is damaged ({})", error.what());
  }
  if (info.classes.empty()) throw Error("it names no classes");
  if (!is_sane(info.crop)) throw Error("its preprocessing is out of range");
  info.method = entry("method");
  info.scores = entry("scores");
  info.card = entry_or("card");
  info.split = entry_or("split");
  info.novelty = entry_or("novelty");
  info.history = entry_or("history");
  info.network = entry_or("network");
  return info;
}

}  // namespace fulmar
