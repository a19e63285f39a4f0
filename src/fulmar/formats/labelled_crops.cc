#include "fulmar/formats/labelled_crops.h"

#include <algorithm>
#include <functional>
#include <map>

#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/instruments/crop_folders.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

std::string without_split(const std::string& sample) {
  for (const std::string_view ending : {"-train", "-val", "-test"}) {
    if (sample.ends_with(ending)) return sample.substr(0, sample.size() - ending.size());
  }
  return sample;
}

std::vector<LabelledCrop> in_class_folders(const Path& root, Progress& progress) {
  std::vector<LabelledCrop> crops;
  std::vector<Path> loose;
  std::map<Path, Filing> filings;
  for (const Path& file : list_crop_files(root)) {
    const Path folder = file.lexically_relative(root).parent_path();
    if (std::find(folder.begin(), folder.end(), "masks") != folder.end()) continue;
    if (!filings.contains(folder)) filings[folder] = filing_of(folder, "");
    const Filing& filing = filings[folder];
    if (filing.label.empty()) {
      loose.push_back(file);
    } else {
      crops.push_back({.name = file.string(), .label = filing.label, .split = filing.split});
      ImageOrigin& origin = crops.back().origin = origin_in_name(file.native());
      const std::string sample = without_split(filing.sample);
      if (sample.empty()) continue;
      origin.sample = sample.substr(1) + (origin.sample.empty() ? "" : '/' + origin.sample);
    }
  }
  if (crops.empty()) {
    throw FileError(root, "holds no images in class folders, such as copepod/1.png");
  }
  if (!loose.empty()) {
    progress.warn(fmt::format("left out {} images that are in no class folder, such as {}",
                              loose.size(), loose[0].string()));
  }
  return crops;
}

std::vector<LabelledCrop> validated_in(const Dataset& dataset) {
  std::vector<LabelledCrop> crops;
  const ObjectFilter validated{.statuses = {"validated"}, .include_left_out = true};
  select_objects(dataset, validated, [&](const SelectedObject& object) {
    const auto split = dataset.value<std::string>("SELECT ? ->> 'split'", object.sample->extra);
    crops.push_back({object.name, object.source, object.label, split.value_or(""), object.id,
                     stored_origin(*object.sample, object.where, object.source), object.inferred});
    ImageOrigin& origin = crops.back().origin;
    origin.frame = object.frame_id.value_or(0);
    if (origin.individual == 0) origin.individual = object.track.value_or(object.id);
  });
  if (crops.empty()) {
    throw FileError(dataset.file(),
                    "has no labels that a person validated; predictions do not count");
  }
  return crops;
}

}  // namespace

ImageOrigin stored_origin(const SampleRecord& sample, const Whereabouts& where,
                          std::string_view source) {
  ImageOrigin origin = origin_in_name(source);
  const std::string name = sample.haul.empty() ? without_split(sample.name) : sample.haul;
  origin.sample = origin.sample.empty() ? name : name + '/' + origin.sample;
  if (where.time) origin.time = where.time;
  if (where.latitude && where.longitude) origin.place = {*where.latitude, *where.longitude};
  return origin;
}

std::vector<Path> list_crop_files(const Path& folder) {
  std::vector<Path> files = list_files(folder);
  std::erase_if(files, std::not_fn(is_image_file));
  return files;
}

cv::Mat read_crop_file(const Path& file) {
  const std::string bytes = read_file(file);
  try {
    return flat_fielded({.pixels = decode_image(bytes)});
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
}

cv::Mat StoredCrops::read(RowId object_id) const {
  const std::scoped_lock lock(mutex_);
  try {
    const std::optional<Crop> crop = read_crop(dataset_, object_id);
    if (!crop) throw Error("it has no crop");
    return flat_fielded(*crop);
  } catch (const Error& error) {
    const auto name =
        dataset_.value<std::string>("SELECT name FROM objects WHERE id = ?", object_id);
    throw FileError(dataset_.file(), "object {}: {}", name.value_or("?"), error.what());
  }
}

LabelledCrops::LabelledCrops(const Path& data, Progress& progress) {
  if (!std::filesystem::exists(data)) throw FileError(data, "there is no such folder or dataset");
  if (std::filesystem::is_directory(data)) {
    crops = in_class_folders(data, progress);
  } else {
    dataset_ = std::make_unique<Dataset>(data);
    stored_ = std::make_unique<StoredCrops>(*dataset_);
    crops = validated_in(*dataset_);
  }
}

bool LabelledCrops::has_split(std::string_view split) const {
  return std::ranges::find(crops, split, &LabelledCrop::split) != crops.end();
}

cv::Mat LabelledCrops::read(const LabelledCrop& crop) const {
  return stored_ ? stored_->read(crop.object_id) : read_crop_file(crop.name);
}

}  // namespace fulmar
