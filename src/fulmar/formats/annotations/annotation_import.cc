#include "fulmar/formats/annotations/annotation_import.h"

#include <map>

#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/drawing_state.h"
#include "fulmar/store/pictures.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

// Programs disagree on whether to obey an EXIF turn, so no stored image has one.
std::string without_turn(std::string bytes, const AnnotatedImage& image) {
  if (read_image_header(bytes).orientation == 1) return bytes;
  return encode_jpeg(load_pixels(image), /*quality=*/98);
}

std::string geometry_of(const Box& box, const ObjectDetails& details) {
  return fmt::format("{:.2f} {:.2f} {:.2f} {:.2f} {} {}", box.x, box.y, box.width, box.height,
                     details.keypoints, encode_mask(details.mask));
}

class AnnotationImport {
 public:
  AnnotationImport(const AnnotationSet& set, const SampleRecord& like, Dataset& dataset)
      : set_(set), like_(like), dataset_(dataset) {
    for (const AnnotationClass& each : set.classes) taxa_.push_back(save_class(each));
  }

  void add(const AnnotatedImage& image, Progress& progress) {
    std::string bytes = image.file.empty() ? "" : read_file(image.file);
    const std::string digest = bytes.empty() ? "" : sha256(bytes);
    const SampleRecord& sample = sample_for(image, digest);
    const std::optional<FrameRecord> before = find_frame(dataset_, sample.id, image.name);
    if (before && is_drawn_on(*before)) {
      return progress.warn(
          fmt::format("{}: has been drawn on since, and is left as it is", image.name));
    }
    FrameRecord frame = before.value_or(FrameRecord{
        .sample_id = sample.id, .name = image.name, .where = {time_in_name(image.name)}});
    if (!before) {
      frame.position = *dataset_.value<std::int64_t>(
          "SELECT coalesce(max(position) + 1, 0) FROM frames WHERE sample_id = ?", sample.id);
      ++report_.images;
      report_.background_images += image.objects.empty() && !image.label_file.empty() ? 1 : 0;
    }
    const bool has_new_pixels = !digest.empty() && digest != frame.recipe;
    if (has_new_pixels) frame.recipe = digest;
    frame.width_px = image.size.width;
    frame.height_px = image.size.height;
    if (!before || !image.label_file.empty()) frame.extra = frame_extra_of(image);
    save_frame(dataset_, frame);
    if (has_new_pixels) {
      dataset_.execute("REPLACE INTO frame_images VALUES (?, ?)", frame.id,
                       Blob{without_turn(std::move(bytes), image)});
    }
    if (!image.label_file.empty()) save_objects(image, frame, sample);
  }

  [[nodiscard]] const AnnotationImportReport& report() const { return report_; }

 private:
  // These two names are how an export writes an object that has no class.
  std::optional<RowId> save_class(const AnnotationClass& annotation_class) {
    const std::string& name = annotation_class.name;
    if (name == kUnclassified || name == kTooSmall) return std::nullopt;
    const RowId id = taxon_named(dataset_, name);
    const AnnotationClass known = class_from(
        name, dataset_.value<std::string>("SELECT extra FROM taxa WHERE id = ?", id).value_or(""));
    const auto& ours = known.keypoint_names;
    const auto& theirs = annotation_class.keypoint_names;
    if (!ours.empty() && !theirs.empty() && ours != theirs) {
      throw FileError(
          set_.root, "class {} has other keypoints than in {}; import it into a dataset of its own",
          name, dataset_.file().string());
    }
    dataset_.execute("UPDATE taxa SET extra = json_patch(coalesce(extra, '{}'), ?) WHERE id = ?",
                     taxon_extra_of(annotation_class), id);
    return id;
  }

  // A sample of this name is the same set if it came from the same folder, or, after a move, if it
  // has the same first image.
  const SampleRecord& sample_for(const AnnotatedImage& image, const std::string& digest) {
    const auto [entry, is_new] = samples_.try_emplace(image.split, like_);
    SampleRecord& sample = entry->second;
    if (!is_new) return sample;
    const std::string source = like_.source.empty() ? set_.root.native() : like_.source;
    for (int copy = 1;; ++copy) {
      sample.name = fmt::format("{}{}{}{}", set_.root.filename().string(),
                                copy > 1 ? fmt::format("-{}", copy) : "",
                                image.split.empty() ? "" : "-", image.split);
      const std::optional<SampleRecord> known = find_sample(dataset_, sample.name);
      if (!known) break;
      const auto frame = find_frame(dataset_, known->id, image.name);
      if (known->source == source || (frame && frame->recipe == digest)) return sample = *known;
    }
    sample.source = source;
    sample.instrument = name_of(set_.format);
    sample.extra = sample_extra_of(image.split);
    save_sample(dataset_, sample);
    ++report_.samples;
    return sample;
  }

  void save_objects(const AnnotatedImage& image, const FrameRecord& frame,
                    const SampleRecord& sample) {
    const std::string source = image.label_file.lexically_relative(set_.root);
    std::multimap<std::string, RowId> known;
    std::int64_t count = 0;
    for (Query query(dataset_,
                     "SELECT id, box_x_px, box_y_px, box_width_px, box_height_px, retired "
                     "FROM objects WHERE frame_id = ? ORDER BY id",
                     frame.id);
         query.next(); ++count) {
      RowId id = 0;
      Box box;
      query.read(id, box.x, box.y, box.width, box.height);
      if (!query.get<bool>()) known.emplace(geometry_of(box, read_details(dataset_, id)), id);
    }
    for (const Annotation& object : image.objects) {
      ObjectDetails details;
      try {
        details = details_of(object, image.size);
      } catch (const Error& error) {
        throw FileError(image.label_file, "in {}, {}", image.name, error.what());
      }
      const std::string geometry = known.empty() ? "" : geometry_of(object.box, details);
      if (const auto same = known.lower_bound(geometry);
          same != known.end() && same->first == geometry) {
        ++report_.objects_known;
        save_crop_in_frame(dataset_, same->second);  // Its image may have been missing before.
        report_.labels_changed += save_label(same->second, object) ? 1 : 0;
        known.erase(same);
        continue;
      }
      const auto& [x, y, width, height] = object.box;
      ObjectRecord record{.name = fmt::format("{}/{}#{}", sample.name, frame.name, ++count),
                          .sample_id = sample.id,
                          .frame_id = frame.id,
                          .source = source,
                          .box = object.box,
                          .touches_border = x <= 0 || y <= 0 || x + width >= image.size.width ||
                                            y + height >= image.size.height};
      if (!details.mask.empty()) record.shape = shape_of(details.mask);
      save_object(dataset_, record);
      save_details(dataset_, record.id, details);
      save_crop_in_frame(dataset_, record.id);
      save_label(record.id, object);
      ++report_.objects;
    }
    for (const auto& [geometry, id] : known) {
      report_.objects_withdrawn +=
          dataset_
              .value<int>("UPDATE objects SET retired = 1 WHERE id = ? AND source = ? RETURNING 1",
                          id, source)
              .value_or(0);
    }
  }

  // An object with a score is a model's guess. Returns whether a label was added.
  bool save_label(RowId id, const Annotation& object) {
    const std::optional<RowId> taxon = taxa_[object.class_index];
    if (!taxon) return false;
    if (object.score) {
      if (!model_) {
        std::vector<std::string> names;
        for (std::size_t index = 0; index < taxa_.size(); ++index) {
          if (taxa_[index]) names.push_back(set_.classes[index].name);
        }
        const std::string program = set_.root.filename();
        model_ = save_model(dataset_, program, program, names).id;
      }
      save_prediction(dataset_, id, *model_, taxon, object.score);
      return false;
    }
    const auto imported = dataset_.value<RowId>(
        "SELECT taxon_id FROM labels WHERE object_id = ? AND picked = 'import' ORDER BY id DESC",
        id);
    if (imported == taxon) return false;
    add_label(dataset_, {.object_id = id, .taxon_id = taxon});
    return true;
  }

  const AnnotationSet& set_;
  const SampleRecord& like_;
  Dataset& dataset_;
  std::vector<std::optional<RowId>> taxa_;
  std::map<std::string, SampleRecord> samples_;  // By split.
  std::optional<RowId> model_;
  AnnotationImportReport report_;
};

}  // namespace

AnnotationImportReport import_annotations(const AnnotationSet& set, const SampleRecord& like,
                                          Dataset& dataset, Progress& progress) {
  AnnotationImport import(set, like, dataset);
  for (std::size_t index = 0; index < set.images.size(); ++index) {
    progress.throw_if_cancelled();
    progress.update("importing images", index, set.images.size());
    import.add(set.images[index], progress);
  }
  return import.report();
}

}  // namespace fulmar
