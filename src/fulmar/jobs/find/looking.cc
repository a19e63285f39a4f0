#include "fulmar/jobs/find/looking.h"

#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/geometry/draw_annotations.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/infer/images/feature_maps.h"
#include "fulmar/jobs/in_order.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/object_findings.h"
#include "fulmar/store/pictures.h"
#include "fulmar/store/sample_names.h"

namespace fulmar {
namespace {

constexpr std::size_t kNamedFailures = 10;
constexpr int kCropMarginPx = 4;

struct Task {
  LookedAt image;
  std::function<cv::Mat()> read;
  std::string drawing_name;
  std::string failure;
};

// Within the folder of drawings, whatever the name holds.
std::string drawing_name(const std::string& name) {
  Path inside;
  for (const Path& part : Path(name).relative_path()) inside /= safe_file_name(part.native());
  return inside.extension().native().find('#') == std::string::npos ? inside.replace_extension()
                                                                    : inside;
}

}  // namespace

Looker::Looker(FindingRun& run)
    : run_(run), min_score_(run.options.find.min_score.value_or(run.model.default_min_score())) {
  if (run.options.draw.empty()) return;
  create_directory(drawings_.emplace(run.options.draw, false).path());
}

void Looker::draw(const LookedAt& image, const std::string& name) const {
  const ImageModel& model = run_.model;
  cv::Mat picture = to_rgb8(image.pixels).clone();
  for (auto object = image.found.rbegin(); object != image.found.rend(); ++object) {
    if (*object->score < min_score_) continue;
    const AnnotationClass& kind = model.classes()[object->class_index];
    std::string caption = object->values.empty()
                              ? fmt::format("{} {:.2f}", kind.name, *object->score)
                              : fmt::format("{:.4g}", object->values[0].value);
    if (image.found.size() > 60) caption.clear();  // They would hide the picture.
    draw_annotation(picture, *object, class_colour(object->class_index), caption, kind.skeleton);
  }
  write_file(with_folders(drawings_->path() / (name + ".jpg")),
             encode_jpeg(picture, /*quality=*/92));
}

void Looker::look_at(const ImageSeries& series, const std::function<void(LookedAt&)>& take) {
  Progress& progress = run_.context.progress;
  FindOptions options = run_.options.find;
  if (series.is_video && !options.min_score) options.min_score = min_score_ / 2;
  std::size_t next = 0;
  const auto start = [&]() -> std::optional<Task> {
    progress.throw_if_cancelled();
    if (next == series.count) return std::nullopt;
    Task task{{next}};
    if (drawings_) task.drawing_name = names_.claim(drawing_name(series.name(next)));
    try {
      task.read = series.open(next++);
    } catch (const Error& error) {
      task.failure = error.what();
    }
    return task;
  };
  const auto work = [&](Task task) {
    try {
      if (task.read) task.image.pixels = std::exchange(task.read, {})();
    } catch (const Error& error) {
      task.failure = error.what();
    }
    if (task.image.pixels.empty()) return task;
    try {
      task.image.found = run_.model.find(task.image.pixels, options);
    } catch (const Error& error) {
      throw Error("{} cannot look at {}: {}", run_.model.name(), series.name(task.image.index),
                  error.what());
    }
    if (drawings_) draw(task.image, task.drawing_name);
    return task;
  };
  const auto end = [&](Task task) {
    if (!task.image.pixels.empty()) {
      ++images_;
    } else if (++unreadable_ <= kNamedFailures) {
      progress.warn(task.failure);
    }
    objects_ += std::ranges::count_if(
        task.image.found, [&](const Annotation& object) { return *object.score >= min_score_; });
    take(task.image);
    progress.update("Looking", task.image.index + 1, series.count);
  };
  work_in_order(2, start, work, end);
}

void Looker::finish() {
  if (images_ == 0 && unreadable_ > 0) throw Error("no image could be read");
  if (drawings_) drawings_->publish();
  JobOutput& output = run_.context.output;
  output.fact("images", images_);
  output.fact("objects", objects_);
  output.fact("unreadable", unreadable_);
}

StoredModel save_image_model(Dataset& dataset, const FindingRun& run, bool labels_objects) {
  add_run(dataset, "predict", run.context.settings.to_json());
  std::vector<std::string> names;
  for (const AnnotationClass& each : run.model.classes()) names.push_back(each.name);
  if (!labels_objects) names.clear();
  StoredModel stored = save_model(dataset, run.model.name(), run.model.sha256(), names);
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (run.model.classes()[index].keypoint_names.empty()) continue;
    // What people have said of the class stands.
    dataset.execute("UPDATE taxa SET extra = json_patch(?, coalesce(extra, '{}')) WHERE id = ?",
                    taxon_extra_of(run.model.classes()[index]), stored.taxon_ids[index]);
  }
  return stored;
}

void save_found_values(Dataset& dataset, RowId object_id, const Annotation& found,
                       const ImageModel& model, RowId model_id) {
  std::vector<ObjectValue> values;
  values.reserve(found.values.size());
  for (const auto& [value, low, high] : found.values) {
    values.push_back({model.value_names()[values.size()], value, low, high});
  }
  save_values(dataset, object_id, model_id, values);
}

void save_found(Dataset& dataset, const SampleRecord& sample, const FrameRecord& frame,
                const cv::Mat& pixels, const Annotation& found, const ImageModel& model,
                const StoredModel& stored) {
  const auto& [x, y, width, height] = found.box;
  const std::string name = fmt::format("{}/{}@{:.0f},{:.0f}", sample.name, frame.name, x, y);
  const cv::Rect box(cv::Point(cvFloor(x), cvFloor(y)),
                     cv::Point(cvCeil(x + width), cvCeil(y + height)));
  const cv::Rect all({}, pixels.size());
  const auto is_free = [&](const std::string& tried) { return !find_object(dataset, tried); };
  ObjectRecord record{.name = numbered_name(name, is_free),
                      .sample_id = sample.id,
                      .frame_id = frame.id,
                      .source = frame.name,
                      .box = found.box,
                      .touches_border = found.values.empty() && (box & widened(all, -1)) != box};
  if (!found.mask.empty()) record.shape = shape_of(found.mask);
  save_object(dataset, record);
  save_details(dataset, record.id, details_of(found, pixels.size()));
  if (dataset.value<bool>("SELECT 1 FROM frame_images WHERE frame_id = ?", frame.id)) {
    save_crop_in_frame(dataset, record.id);
  } else {
    const cv::Rect window = widened(box, kCropMarginPx) & all;
    save_crop(dataset, record.id, {.origin = window.tl()}, encode_png(pixels(window)));
  }
  if (model.task() == ImageTask::kRegress) {
    return save_found_values(dataset, record.id, found, model, stored.id);
  }
  save_prediction(dataset, record.id, stored.id, stored.taxon_ids[found.class_index], found.score);
  if (!found.keypoints.empty()) {
    save_keypoint_names(dataset, record.id, stored.id,
                        model.classes()[found.class_index].keypoint_names);
  }
}

}  // namespace fulmar
