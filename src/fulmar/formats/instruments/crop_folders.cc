#include "fulmar/formats/instruments/crop_folders.h"

#include <algorithm>
#include <regex>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/formats/instruments/json_fields.h"
#include "fulmar/formats/instruments/readers.h"
#include "fulmar/store/sample_names.h"

namespace fulmar {
namespace {

// Many collections are called "crops", but each is a sample with a calibration of its own.
RowId sample_for(const Filing& filing, const Path& root, Importer& importer) {
  JsonFields fields;
  fields.add_text("split", filing.split);
  SampleRecord sample{.instrument = "crops",
                      .source = importer.problems.shown(std::filesystem::canonical(root).string()),
                      .extra = fields.json()};
  const auto pixel_size_um = importer.options.pixel_size_um;
  sample.name = numbered_name(filing.sample, [&](const std::string& name) {
    const auto stored = find_sample(importer.dataset, name);
    if (!stored) return true;
    const bool is_calibrated_alike =
        !pixel_size_um || !stored->pixel_size_um || pixel_size_um == stored->pixel_size_um;
    return stored->source == sample.source && is_calibrated_alike;
  });
  return importer.add_sample(sample);
}

// The shortest name that is free, or that belongs to this very picture, even if it has been moved.
std::optional<Importer::Known> choose_name(const Path& file, const std::string& digest,
                                           Importer& importer, std::string& name) {
  constexpr std::size_t kTellingLength = 12;
  const std::string stem = file.stem();
  for (int attempt = 0;; ++attempt) {
    name = attempt == 0 ? stem : fmt::format("{}_{}", stem, digest.substr(0, 8));
    if (attempt > 1) name += fmt::format("_{}", attempt);
    const auto known = importer.find(name);
    if (!known) return known;
    const auto stored = importer.dataset.value<std::string>(
        "SELECT extra ->> 'sha256' FROM object_details WHERE object_id = ?", known->id);
    // An object from an instrument or a frame has no digest, but a name that no other file has.
    if (stored ? *stored != digest : stem.size() < kTellingLength) continue;
    if (!known->is_from_this_source) return known;
    importer.problems.add("duplicate_ids", FileError(file, "is filed twice; both are kept"));
  }
}

}  // namespace

Filing filing_of(const Path& folder, const std::string& name, bool has_labels) {
  static const std::regex says_nothing(
      R"(images?|imgs?|crops?|rois?|vignettes?|un(labell?ed|classified|sorted)|too_small)");
  static const std::regex dated(R"((19|20)\d\d-?\d\d-?\d\d)");
  static const std::regex split_word(R"(train(ing)?|val(id|idation)?|test(ing)?)");
  Filing filing{name};
  std::vector<std::string> parts;
  bool is_labelled = has_labels;
  for (const Path& part : folder) {
    const std::string lower = to_lower(part.native());
    if (std::regex_match(lower, split_word)) {
      filing.split = split_in_name(lower);
    } else if (std::regex_match(lower, says_nothing)) {
      is_labelled &= !lower.starts_with("un") && lower != "too_small";
    } else {
      parts.push_back(part);
    }
  }
  if (is_labelled && !parts.empty() && !std::regex_search(parts.back(), dated)) {
    filing.label = composed(parts.back());
    parts.pop_back();
  }
  for (const std::string& part : parts) filing.sample += '/' + part;
  if (!filing.split.empty()) filing.sample += '-' + filing.split;
  return filing;
}

void import_crops(const std::vector<Path>& images, const Path& root, const std::string& name,
                  Importer& importer) {
  const ImportOptions& options = importer.options;
  std::optional<Path> folder;
  Filing filing;
  RowId sample_id = 0;
  for (const Path& file : images) {
    const Path relative = file.lexically_relative(root);
    if (folder != relative.parent_path()) {
      folder = relative.parent_path();
      filing = filing_of(*folder, name, options.folders != "samples");
      sample_id = 0;
    }
    std::string bytes;
    try {
      bytes = read_file(file);
    } catch (const FileError& error) {
      importer.problems.add("unreadable_images", error);
      continue;
    }
    const std::string digest = sha256(bytes).substr(0, 16);
    ImportedObject object{
        .origin = file, .failure = "unreadable_images", .is_only_its_image = true};
    const auto known = choose_name(file, digest, importer, object.record.name);
    if (known) {
      if (sample_id != known->sample_id) importer.complete_sample(known->sample_id, {});
    } else if (sample_id == 0) {
      sample_id = sample_for(filing, root, importer);
    }
    object.record.sample_id = sample_id;
    object.record.source = relative;
    object.record.where.time = time_in_name(file.stem().native());
    JsonFields fields;
    fields.add_text("sha256", digest);
    object.extra = fields.json();
    if (!filing.label.empty()) {
      object.label = {importer.labels.taxon(filing.label), options.folders,
                      options.folders == "predicted" ? "folders" : ""};
    }
    object.load = [bytes = std::move(bytes), threshold = options.threshold] {
      return Vignette{.bytes = bytes, .may_have_footer = true, .threshold = threshold};
    };
    importer.add(std::move(object), known);
  }
}

}  // namespace fulmar
