#include "fulmar/formats/exports/image_feed.h"

#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/exports/frame_pixels.h"
#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/formats/output_files.h"
#include "fulmar/store/drawing_state.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/taxonomy.h"

namespace fulmar {
namespace {

void move_into_crop(Annotation& object, cv::Point origin, cv::Size size) {
  const cv::Rect2d box = cv::Rect2d(object.box.x - origin.x, object.box.y - origin.y,
                                    object.box.width, object.box.height) &
                         cv::Rect2d(cv::Rect({}, size));
  object.box = box.empty() ? to_box({{}, size}) : Box{box.x, box.y, box.width, box.height};
  if (!object.mask.empty())
    object.mask = mask_from_image(mask_to_image(object.mask, {origin, size}));
}

}  // namespace

// One walk through the datasets.
class ImageFeed::Pass {
 public:
  Pass(ImageFeed& feed, const std::function<void(const ExportedImage&)>& visit)
      : feed_(feed), run_(feed.run_), visit_(visit), pixels_(feed.run_) {}

  void add(const ExportedObject& object) {
    const SelectedObject& record = object.record;
    if (const std::pair frame(&object.dataset, record.frame_id);
        std::exchange(frame_, frame) != frame) {
      flush();
      half_drawn_ = false;
      if (record.frame_id) {
        const FrameRecord whole = *find_frame(object.dataset, record.sample_id, record.frame_name);
        half_drawn_ = !feed_.prefer_crops_ && drawing_state(whole) == DrawingState::kStarted;
        half_drawn_ ? run_.count("unfinished_images")
                    : start_frame(object.dataset, *record.sample, whole);
      }
    }
    if (half_drawn_) return;
    const bool in_frame = open_.has_value();
    if (!in_frame) start_crop(object);
    if (!open_ || (in_frame && !record.box)) return run_.count("objects_without_image");
    Annotation annotation = annotation_of(object);
    if (!in_frame) move_into_crop(annotation, crop_origin_, open_->image.size);
    open_->image.objects.push_back(std::move(annotation));
    Identifier& identifier =
        open_->identifiers.emplace_back(record.status, record.person, "", record.labelled_at);
    if (record.status == "predicted") {
      identifier.model = *object.dataset.value<std::string>("SELECT name FROM models WHERE id = ?",
                                                            record.model_id);
    }
    if (!in_frame) flush();
  }

  void add_background() {
    flush();
    for (const Dataset& dataset : run_.survey.datasets()) {
      run_.for_each_frame(dataset, [&](const SampleRecord& sample, const FrameRecord& frame) {
        const bool has_objects = dataset
                                     .value<bool>(R"(
            SELECT 1 FROM objects o WHERE frame_id = ? AND NOT retired AND 'discarded' IS NOT
              (SELECT status FROM labels WHERE object_id = o.id ORDER BY id DESC))",
                                                  frame.id)
                                     .has_value();
        if (has_objects) return;
        if (const DrawingState state = drawing_state(frame);
            state == DrawingState::kWaiting || state == DrawingState::kStarted) {
          return run_.count("unfinished_images");
        }
        start_frame(dataset, sample, frame);
        flush();
      });
    }
  }

 private:
  [[nodiscard]] Annotation annotation_of(const ExportedObject& object) const {
    const SelectedObject& record = object.record;
    ObjectDetails details = read_details(object.dataset, record.id);
    if (!is_annotated(record.sample->extra)) details.extra.clear();  // An instrument's own columns.
    Annotation annotation = annotation_from(std::move(details));
    annotation.class_index = feed_.class_by_label_.at(object.label);
    annotation.box = record.box.value_or(Box{});
    if (record.status == "predicted") annotation.score = record.score;
    const auto& names = feed_.classes_[annotation.class_index].keypoint_names;
    if (!annotation.keypoints.empty() &&
        (annotation.keypoints.size() != names.size() ||
         feed_.other_keypoints_.contains({&object.dataset, record.label}))) {
      annotation.keypoints.clear();
      run_.count("keypoints_of_another_class");
    }
    return annotation;
  }

  void open(AnnotatedImage image, const SampleRecord& sample, const std::string& extension) {
    Path name;
    for (const Path& part : Path(image.name).relative_path()) name /= safe_file_name(part.native());
    if (is_frame_file(name)) name.replace_extension();
    image.name = names_.claim(name) + extension;
    image.split = split_of(sample);
    open_ = {
        .image = std::move(image), .sample_name = sample.name, .instrument = sample.instrument};
  }

  void start_frame(const Dataset& dataset, const SampleRecord& sample, const FrameRecord& frame) {
    const bool is_stored =
        dataset.value<bool>("SELECT 1 FROM frame_images WHERE frame_id = ?", frame.id).has_value();
    if (!frame.width_px || !frame.height_px || (feed_.prefer_crops_ && !is_stored)) return;
    const std::string extension = FramePixels::extension_for(dataset, frame);
    open(image_from(frame), sample, extension);
    open_->where = inherit(frame.where, whereabouts_of(sample));
    open_->bytes = [this, &dataset, sample, frame] {
      return pixels_.file_of(dataset, sample, frame);
    };
  }

  void start_crop(const ExportedObject& object) {
    std::optional<ImageFile> crop = run_.crop_of(object);
    if (!crop) return;
    if (Query query(object.dataset, "SELECT x_px, y_px FROM crops WHERE object_id = ?",
                    object.record.id);
        query.next()) {
      query.read(crop_origin_.x, crop_origin_.y);
    }
    open({.name = object.record.name,
          .label_file = object.dataset.file(),
          .size = read_image_header(crop->bytes).stored_size},
         *object.record.sample, crop->extension);
    open_->where = object.record.where;
    open_->bytes = [bytes = std::move(crop->bytes)] { return bytes; };
  }

  void flush() {
    if (open_) visit_(*open_);
    open_.reset();
  }

  ImageFeed& feed_;
  Export& run_;
  const std::function<void(const ExportedImage&)>& visit_;
  FramePixels pixels_;
  UniqueNames names_;
  std::pair<const Dataset*, std::optional<RowId>> frame_;
  std::optional<ExportedImage> open_;
  bool half_drawn_ = false;
  cv::Point crop_origin_;
};

// Classes keep the order in which the datasets learnt of them, so YOLO's numbers stay as they were.
ImageFeed::ImageFeed(Export& run, bool prefer_crops) : run_(run), prefer_crops_(prefer_crops) {
  run.for_each_object([](const ExportedObject& /*object*/) {});
  const std::set<std::string> in_use(run.survey.labels().begin() + 1, run.survey.labels().end());
  const auto class_called = [&](const std::string& name) -> AnnotationClass& {
    const auto [entry, is_new] = class_by_label_.emplace(name, classes_.size());
    return is_new ? classes_.emplace_back(name) : classes_[entry->second];
  };
  const SurveyOptions& options = run.options.survey;
  for (const Dataset& dataset : run.survey.datasets()) {
    const auto shown_as = survey_labels(dataset, options.filter.labels, options.level).shown_as;
    const TaxonTree tree(dataset);
    for (const auto& [id, taxon] : tree.taxa()) {
      const auto shown = shown_as.find(taxon.name);
      if (shown == shown_as.end() || !(in_use.contains(shown->second) || is_annotated(taxon.extra)))
        continue;
      AnnotationClass& known = class_called(shown->second);
      const AnnotationClass own = class_from(shown->second, taxon.extra);
      if (known.keypoint_names.empty()) known = own;
      if (known.keypoint_names != own.keypoint_names && !own.keypoint_names.empty()) {
        other_keypoints_.emplace(&dataset, tree.lineage(id).back()->name);
      }
      const auto lineage = tree.lineage(id);
      if (lineage.size() > 1 && lineage.back()->name == known.name) {
        known.parent = lineage[lineage.size() - 2]->name;
      }
    }
  }
  for (const std::string& label : in_use) class_called(label);
}

void ImageFeed::for_each(const std::function<void(const ExportedImage&)>& visit) {
  run_.forget_counts();
  run_.count("images", 0);
  run_.count("objects", 0);
  const std::function counting = [&](const ExportedImage& each) {
    run_.count("images");
    run_.count("objects", std::ssize(each.image.objects));
    if (each.image.objects.empty()) run_.count("background_images");
    visit(each);
  };
  Pass pass(*this, counting);
  run_.for_each_object([&](const ExportedObject& object) { pass.add(object); });
  pass.add_background();
  if (run_.counted("images") == 0) {
    throw Error("there is nothing to write: {}", run_.counted("unfinished_images") > 0
                                                     ? "no image has been marked as finished"
                                                     : "no selected object has a frame or a crop");
  }
}

}  // namespace fulmar
