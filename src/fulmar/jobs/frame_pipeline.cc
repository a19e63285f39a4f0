#include "fulmar/jobs/frame_pipeline.h"

#include <fmt/ranges.h>

#include <opencv2/core/utility.hpp>

#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/imaging/coincidence.h"
#include "fulmar/imaging/opencv_threads.h"
#include "fulmar/infer/model_info.h"
#include "fulmar/jobs/process/learnt_segmenter.h"
#include "fulmar/jobs/process/tracks.h"
#include "fulmar/jobs/stored_answer.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/crowded_frames.h"
#include "fulmar/store/drawing_state.h"
#include "fulmar/store/readings.h"
#include "fulmar/store/reprocessing.h"

namespace fulmar {
namespace {

// From the source, the frame and the object's first pixel, so the same in every run.
std::string object_name(const SampleRecord& sample, const FrameRecord& frame, const Mask& mask) {
  const auto page = frame.name.find('#', frame.name.rfind('.'));
  std::string stem = Path(frame.name.substr(0, page)).replace_extension();
  if (stem != sample.name) stem = fmt::format("{}_{}", sample.name, stem);
  if (page != std::string::npos) stem += '_' + frame.name.substr(page + 1);
  return fmt::format("{}_{}_{}", stem, mask.front().begin, mask.front().y);
}

}  // namespace

void AnalysisOptions::declare(Settings& settings) {
  settings.add("pixel-size", pixel_size_um, "The size of a pixel in the water")
      .unit("um")
      .range(0.001, 1e5);
  settings.add("path-length", path_length_mm, "The depth of water that the camera looks through")
      .unit("mm")
      .range(0.001, 1e5);
  settings.add("region", region, "Use only this part of each frame: x,y,width,height")
      .unit("px")
      .range(0, 1e6);
  settings.add("polarity", polarity, "Whether objects are darker or brighter than the field")
      .choices({"auto", "dark", "bright"});
  segment.declare(settings);
  settings.add("model", model,
               "The classifier: an ONNX file, or none. The bundled one by default. A segmenter or "
               "detector here both finds and names objects");
  settings.add("segmenter", segmenter,
               "A segmenter or detector that finds objects for the classifier");
  settings
      .add("segmenter-role", segmenter_role,
           "Whether it parts what the threshold found, or looks at whole frames in its place")
      .choices({"refine", "replace"});
  unknowns.declare(settings);
  settings.add("crops", crops, "Store each object's picture");
  settings.add("dirt-frames", dirt_frames, "What stays within a pixel for this many frames is dirt")
      .range(3, 1000);
  settings.add("surface-depth", surface_depth_m, "Frames above this depth are at the surface")
      .unit("m")
      .range(-100, 100);
}

cv::Rect AnalysisOptions::region_rect() const {
  if (region.empty()) return {};
  if (region.size() != 4 || region[2] < 16 || region[3] < 16) {
    throw UsageError("--region takes x,y,width,height in pixels, at least 16 x 16, not {}",
                     fmt::join(region, ","));
  }
  return cv::Rect2d(region[0], region[1], region[2], region[3]);
}

std::optional<bool> AnalysisOptions::bright_objects() const {
  return polarity == "auto" ? std::nullopt : std::optional(polarity == "bright");
}

std::optional<double> frame_volume_l(std::optional<double> usable_px,
                                     std::optional<double> pixel_size_um,
                                     std::optional<double> path_length_mm) {
  if (!usable_px || !pixel_size_um || !path_length_mm) return std::nullopt;
  return *usable_px * std::pow(*pixel_size_um / 1000, 2) * *path_length_mm / 1e6;
}

FrameAnalyser::FrameAnalyser(AnalysisOptions options) : options_(std::move(options)) {
  prepare_program_for_images();
  if (!options_.segmenter.empty()) segmenter_ = load_segmenter(options_.segmenter);
  if (options_.model.filename() == "none") return;
  if (!ImageModel::recognises(options_.model)) {
    classes_ = classifier_.emplace(Classifier::load(options_.model)).classes();
    return;
  }
  if (segmenter_) throw UsageError("beside --segmenter, --model must be a classifier or none");
  segmenter_ = load_segmenter(options_.model);
  for (const AnnotationClass& each : segmenter_->classes()) classes_.push_back(each.name);
}

std::string FrameAnalyser::recipe() const {
  SegmentOptions segment = options_.segment;
  Settings settings;
  segment.declare(settings);
  StillOptions still = options_.still;
  std::string light = still.empty_field.empty() ? "" : sha256(encode_png(still.empty_field));
  if (options_.is_still()) {
    still.declare(settings);
    settings.add("empty-field", light, "");
  }
  UnknownRule unknowns = options_.unknowns;
  unknowns.declare(settings);
  return fmt::format("{} {} {} {} {} {}", version(), settings.to_json(), options_.region,
                     options_.polarity, options_.crops, classifier_ ? classifier_->sha256() : "") +
         (segmenter_ ? fmt::format(" {} {} {}", segmenter_->sha256(), options_.segmenter_role,
                                   classes_.size())
                     : "");
}

AnalysedFrame FrameAnalyser::analyse(const cv::Mat& frame, const Background& background) const {
  const double min_area_px = options_.segment.min_area_px;
  if (segmenter_ && options_.segmenter_role == "replace") {
    const UsableArea usable = all_usable(frame.size(), options_.region_rect());
    return describe(frame, segment_by_model(*segmenter_, frame, usable, min_area_px),
                    usable.area_px(), background.bright_objects);
  }
  SegmentReport report = segment_frame(frame, background, options_.segment);
  double volume_factor = 1;
  if (segmenter_ && !report.objects.empty()) {
    report.objects = refine_objects(*segmenter_, frame, std::move(report.objects),
                                    background.usable, min_area_px);
  } else {
    volume_factor = allow_for_coincidence(report, background.usable.area_px());
  }
  AnalysedFrame analysed =
      describe(frame, std::move(report), background.usable.area_px(), background.bright_objects);
  analysed.record.extra = VolumeFactors::extra_for(volume_factor);
  return analysed;
}

AnalysedFrame FrameAnalyser::analyse_still(const cv::Mat& image) const {
  StillReport report = segment_still(image, options_.still);
  if (segmenter_) replace_still_objects(*segmenter_, image, options_.still, report);
  std::string extra = fmt::format(R"({{"segmentation":"{}")", report.method);
  if (report.share_in_view)
    extra += fmt::format(R"(,"share_in_view":{:.4f})", *report.share_in_view);
  if (const auto& disc = report.disc) {
    extra += fmt::format(R"(,"disc":[{:.1f},{:.1f},{:.1f},{:.1f},{:.1f}])", disc->center.x,
                         disc->center.y, disc->size.width, disc->size.height, disc->angle);
  }
  const auto usable_px = report.usable_px;
  const bool bright_objects = report.bright_objects;
  AnalysedFrame analysed = describe(image, std::move(report), usable_px, bright_objects);
  analysed.record.extra = extra + "}";
  return analysed;
}

AnalysedFrame FrameAnalyser::describe(const cv::Mat& frame, SegmentReport report,
                                      std::optional<double> usable_px, bool bright_objects) const {
  if (classifier_ && classifier_->info().needs_colour && frame.channels() == 1) {
    throw FileError(options_.model, "was trained on colour images, and these frames are grey");
  }
  AnalysedFrame analysed{.regions = report.regions};
  FrameRecord& record = analysed.record;
  record.status = std::move(report.status);
  record.reason = std::move(report.reason);
  record.width_px = frame.cols;
  record.height_px = frame.rows;
  if (record.status == "wrong_size" || !usable_px) return analysed;
  record.usable_px = usable_px;
  record.volume_l =
      frame_volume_l(record.usable_px, options_.pixel_size_um, options_.path_length_mm);
  record.brightness = report.brightness;
  record.noise = report.noise;
  record.coverage = report.coverage;

  std::vector<cv::Mat> pictures;
  std::vector<std::size_t> pictured;
  for (FoundObject& found : report.objects) {
    AnalysedObject& object = analysed.objects.emplace_back(std::move(found));
    if (classifier_ || classes_.empty()) object.best_class.reset(), object.score.reset();
    object.crop = cut_crop(frame, object, options_.segment.crop_margin_px, bright_objects);
    if (options_.crops) object.png = encode_png(object.crop.pixels);
    const cv::Rect box = bounds(object.mask);
    if (classifier_ && std::max(box.width, box.height) >= classifier_->min_size_px()) {
      pictures.push_back(flat_fielded(object.crop));
      pictured.push_back(analysed.objects.size() - 1);
    }
    object.crop.pixels.release();
  }
  if (pictures.empty()) return analysed;
  for (std::size_t index = 0; const Classification& result : classifier_->classify(pictures)) {
    AnalysedObject& object = analysed.objects[pictured[index++]];
    object.best_class = result.best_class;
    object.score = result.score;
    object.answer = answer_of(result, *classifier_, options_.unknowns);
  }
  return analysed;
}

FrameRecorder::FrameRecorder(Dataset& dataset, SampleRecord sample, const FrameAnalyser& analyser)
    : dataset_(dataset), sample_(std::move(sample)), dirt_frames_(analyser.options().dirt_frames) {
  const auto& classifier = analyser.classifier();
  if (analyser.classes().empty()) return;
  const std::string& name = classifier ? classifier->name() : analyser.segmenter()->name();
  const std::string& sha256 = classifier ? classifier->sha256() : analyser.segmenter()->sha256();
  Transaction transaction(dataset_);
  model_ = save_model(dataset_, name, sha256, analyser.classes(), classifier && name == "bundled");
  transaction.commit();
}

void FrameRecorder::flush() {
  if (pending_.empty()) return;
  Transaction transaction(dataset_);
  write_pending();
  transaction.commit();
}

void FrameRecorder::flush_when_due() {
  const auto time = std::chrono::steady_clock::now();
  if (time - last_flush_ < std::chrono::milliseconds(500)) return;
  flush();
  last_flush_ = time;
}

void FrameRecorder::write_pending() {
  if (pending_.empty()) return;
  std::vector<AnalysedFrame> frames = std::exchange(pending_, {});
  for (AnalysedFrame& frame : frames) write(frame);
  update_tracks(dataset_, sample_.id, frames.front().record.position, frames.back().record.position,
                dirt_frames_);
}

void FrameRecorder::write(AnalysedFrame& frame) {
  FrameRecord& record = frame.record;
  record.sample_id = sample_.id;
  judge_depth(record, sample_.surface_depth_m);
  std::vector<RowId> heirs(frame.objects.size());
  if (const auto stored = find_frame(dataset_, sample_.id, record.name)) {
    record.id = stored->id;
    if (is_drawn_on(*stored)) {  // What people drew stands, with the water that it was found in.
      return dataset_.execute("UPDATE frames SET recipe = ? WHERE id = ?", record.recipe,
                              record.id);
    }
    std::vector<const Mask*> masks;
    masks.reserve(frame.objects.size());
    for (const AnalysedObject& object : frame.objects) masks.push_back(&object.mask);
    heirs = make_way_for_objects(dataset_, record.id, masks);
  }
  save_frame(dataset_, record);
  for (std::size_t index = 0; AnalysedObject& object : frame.objects) {
    ObjectRecord row{.id = heirs[index++],
                     .name = object_name(sample_, record, object.mask),
                     .sample_id = sample_.id,
                     .frame_id = record.id,
                     .box = to_box(bounds(object.mask)),
                     .shape = object.shape,
                     .contrast = object.contrast,
                     .touches_border = object.touches_border,
                     .weight = object.weight};
    save_object(dataset_, row);
    save_details(dataset_, row.id, {std::move(object.mask)});
    if (!object.png.empty()) save_crop(dataset_, row.id, object.crop, object.png);
    if (!model_) continue;
    object.answer.score = object.score;
    if (object.best_class) object.answer.taxon_id = model_->taxon_ids[*object.best_class];
    save_model_answer(dataset_, row.id, model_->id, object.answer);
  }
}

}  // namespace fulmar
