#include "fulmar/formats/exports/export.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/core/version.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/rows.h"

namespace fulmar {

void ExportOptions::declare(Settings& settings) {
  settings.add("datasets", survey.datasets, "One or more datasets").positional();
  settings.add("format", format, "What to write")
      .required()
      .choices({"ecotaxa", "netcdf", "parquet", "stats", "folders", "coco", "yolo", "voc", "masks",
                "deeplabcut", "dwca", "ifdo"});
  settings.add("out", out, "The file or folder to write").required();
  settings.add("overwrite", overwrite, "Replace the file if it exists");
  settings.add("images", images,
               "ecotaxa, coco, yolo, voc, masks, deeplabcut: write the images too");
  settings.add("flat-field", flat_field, "Take the lighting out of crops, as the classifier does");
  settings.add("by", by, "netcdf, dwca: split the water as `table --by` does");
  settings.add("task", task, "yolo: the kind of labels; auto keeps the most")
      .choices({"auto", "detect", "segment", "pose"});
  settings.add("mask-values", mask_values, "masks: what the values tell apart")
      .choices({"instances", "classes", "binary"});
  settings.add("bundled-guesses", bundled_guesses,
               "dwca: also publish the bundled model's guesses");
  settings.add("looked-for", looked_for,
               "dwca: a label that people would have given had it been there; may be repeated");
  settings.add("title", credits.title, "netcdf, dwca, ifdo: the name of the data");
  settings.add("abstract", credits.abstract, "netcdf, dwca, ifdo: what it is, and how it was made");
  settings.add("creator", credits.creators, "netcdf, dwca, ifdo: who made it; may be repeated");
  settings.add("license", credits.license, "netcdf, dwca, ifdo: such as CC-BY-4.0");
  settings.add("project", credits.project, "netcdf, dwca, ifdo: the project or cruise");
  settings.add("platform", credits.platform, "netcdf, ifdo: the ship or vehicle");
  settings.add("handle", credits.handle, "dwca, ifdo: the lasting address that it will have");
  settings
      .add("position-error", credits.position_error_m, "dwca, ifdo: how far off a position may be")
      .unit("m")
      .range(0, 1e7);
  survey.declare(settings);
}

Export::Export(const ExportOptions& given, Progress& told)
    : options(given), progress(told), survey(given.survey) {
  if (std::filesystem::is_regular_file(options.out) && is_dataset(options.out)) {
    throw FileError(options.out, "is a dataset, which an export never replaces");
  }
  stage(options.out);
}

const Path& Export::stage(const Path& destination) {
  return outputs_.emplace_back(destination, options.overwrite).path();
}

const Path& Export::scratch(std::string_view name) {
  return scratch_.emplace_back(fmt::format("{}.{}", out().string(), name), false).path();
}

void Export::publish() {
  for (StagedOutput& output : outputs_) output.publish();
  if (credits_missing_.empty()) return;
  progress.warn(fmt::format("before publishing, fill in what is marked {}, or give {}", kToComplete,
                            fmt::join(credits_missing_, ", ")));
}

void Export::for_each_object(const std::function<void(const ExportedObject&)>& visit) {
  std::int64_t done = 0;
  survey.for_each_sighting([&](const Sighting& sighting, const SelectedObject& object) {
    if (++done % 256 == 1) {
      progress.throw_if_cancelled();
      progress.update("objects", done, 0);
    }
    visit({object, sighting, survey.labels()[sighting.label],
           *survey.samples()[survey.parcels()[sighting.parcel].sample].dataset});
  });
}

void Export::for_each_frame(
    const Dataset& dataset,
    const std::function<void(const SampleRecord&, const FrameRecord&)>& visit) const {
  const ObjectFilter& filter = options.survey.filter;
  const WaterFilter water(filter);
  std::map<RowId, SampleRecord> samples;
  for (const SampleRecord& sample : read_samples(dataset)) samples[sample.id] = sample;
  fulmar::for_each_frame(dataset, [&](FrameRecord frame) {
    progress.throw_if_cancelled();
    const SampleRecord& sample = samples.at(frame.sample_id);
    frame.where = inherit(frame.where, whereabouts_of(sample));
    const bool counts = sample.status == kStatusOk && frame.status == kStatusOk;
    if ((counts || filter.include_left_out) && water.takes(sample) && water.takes(frame.where)) {
      visit(sample, frame);
    }
  });
}

std::optional<ImageFile> Export::crop_of(const ExportedObject& object, bool needs_8_bits) const {
  if (!options.flat_field) {
    std::string bytes =
        object.dataset
            .value<std::string>("SELECT image FROM crops WHERE object_id = ?", object.record.id)
            .value_or("");
    const std::string extension(web_image_extension(bytes));
    constexpr std::size_t kPngBitDepthAt = 24;
    const bool is_deep =
        extension == ".png" && bytes.size() > kPngBitDepthAt && bytes[kPngBitDepthAt] == 16;
    if (!extension.empty() && !(is_deep && needs_8_bits))
      return ImageFile{std::move(bytes), extension};
  }
  const std::optional<Crop> crop = read_crop(object.dataset, object.record.id);
  if (!crop) return std::nullopt;
  const bool flatten = options.flat_field || (needs_8_bits && crop->pixels.depth() != CV_8U);
  return ImageFile{encode_png(flatten ? flat_fielded(*crop) : crop->pixels), ".png"};
}

void Export::count(std::string_view what, std::int64_t more) {
  auto entry = std::ranges::find_if(counts_, [&](const auto& each) { return each.first == what; });
  if (entry == counts_.end()) entry = counts_.emplace(entry, what, 0);
  entry->second += more;
}

std::int64_t Export::counted(std::string_view what) const {
  for (const auto& [name, count] : counts_) {
    if (name == what) return count;
  }
  return 0;
}

std::string Export::credit(const std::string& given, std::string_view flag) {
  if (!given.empty()) return given;
  credits_missing_.emplace(flag);
  return std::string(kToComplete);
}

std::vector<std::string> Export::creators() {
  const auto& given = options.credits.creators;
  return given.empty() ? std::vector{credit("", "--creator")} : given;
}

std::string Export::title() const {
  const std::string& given = options.credits.title;
  return given.empty() ? options.survey.datasets.front().stem().string() : given;
}

std::string Export::method() const {
  ObjectFilter filter = options.survey.filter;
  Settings settings;
  filter.declare(settings);
  std::string narrowed;
  for (const Setting& setting : settings.all()) {
    const std::string value = setting.value_text();
    if (value.empty() || value == "0" || value == "false") continue;
    narrowed += fmt::format(
        "{} {} {}{}", narrowed.empty() ? " Selected by" : ";", setting.name, value,
        setting.unit_name == "um" || setting.unit_name == "m" ? " " + setting.unit_name : "");
  }
  return fmt::format(
      "Objects imaged and counted with fulmar {}. Models: {}. Counting rule: {}.{}{}", version(),
      survey.models(), survey.rule(), narrowed, narrowed.empty() ? "" : ".");
}

std::string spaced_time(UnixTime time) {
  std::string text = format_time(time);
  text.pop_back();
  text[10] = ' ';
  return fmt::format("{:0<26}", text.size() == 19 ? text + '.' : text);
}

}  // namespace fulmar
