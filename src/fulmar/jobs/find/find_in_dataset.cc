// Nothing that a person drew or labelled is changed, and nothing that `process` counted.

#include <mutex>

#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/frames/stored_frames.h"
#include "fulmar/imaging/still/pixels.h"
#include "fulmar/jobs/find/looking.h"
#include "fulmar/jobs/video/link_detections.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/object_findings.h"

namespace fulmar {
namespace {

constexpr double kSameObjectOverlap = 0.5;

// What was found on a person's object becomes that object's prediction. The rest is proposed, in
// place of earlier proposals, unless the frame is finished.
void store_in_frame(Dataset& dataset, const SampleRecord& sample, const FrameRecord& frame,
                    const LookedAt& image, const ImageModel& model, const StoredModel& stored) {
  const bool finished = is_finished(sample, frame);
  if (!finished) {
    dataset.execute(
        "DELETE FROM objects WHERE frame_id = ? AND model_id NOT NULL AND "
        "NOT EXISTS (SELECT 1 FROM labels WHERE object_id = objects.id) AND "
        "NOT EXISTS (SELECT 1 FROM tags WHERE object_id = objects.id)",
        frame.id);
  }
  std::vector<std::pair<RowId, Box>> known;
  for (Query query(dataset,
                   "SELECT id, box_x_px, box_y_px, box_width_px, box_height_px FROM objects "
                   "WHERE frame_id = ? AND NOT retired",
                   frame.id);
       query.next();) {
    auto& [id, box] = known.emplace_back();
    query.read(id, box.x, box.y, box.width, box.height);
  }
  // The best comes last, and so is the one that stands.
  for (auto found = image.found.rbegin(); found != image.found.rend(); ++found) {
    const auto shared = [&](const auto& each) { return overlap(each.second, found->box); };
    const auto nearest = std::ranges::max_element(known, {}, shared);
    if (nearest != known.end() && shared(*nearest) > kSameObjectOverlap) {
      save_prediction(dataset, nearest->first, stored.id, stored.taxon_ids[found->class_index],
                      found->score);
    } else if (!finished) {
      save_found(dataset, sample, frame, image.pixels, *found, model, stored);
    }
  }
}

void find_in_frames(Dataset& dataset, const std::vector<SampleRecord>& samples, Looker& looker,
                    const StoredModel& stored, FindingRun& run) {
  std::map<RowId, std::vector<FrameRecord>> frames_by_sample;
  for_each_frame(dataset, [&](const FrameRecord& frame) {
    frames_by_sample[frame.sample_id].push_back(frame);
  });
  std::mutex mutex;
  FrameFiles files;
  std::size_t finished = 0;
  for (const SampleRecord& sample : samples) {
    const std::vector<FrameRecord>& frames = frames_by_sample[sample.id];
    const auto open = [&](std::size_t index) -> std::function<cv::Mat()> {
      const std::scoped_lock lock(mutex);
      return [bytes = files.read(dataset, sample, frames[index])] { return decode_image(bytes); };
    };
    const auto name = [&](std::size_t index) { return sample.name + '/' + frames[index].name; };
    const bool is_video = sample.instrument == "video";
    looker.look_at({frames.size(), open, name, is_video}, [&](LookedAt& image) {
      if (image.pixels.empty()) return;
      const std::scoped_lock lock(mutex);
      Transaction transaction(dataset);
      // Someone may have finished it meanwhile.
      const auto frame = find_frame(dataset, sample.id, frames[image.index].name);
      if (!frame) return;
      finished += is_finished(sample, *frame) ? 1 : 0;
      store_in_frame(dataset, sample, *frame, image, run.model, stored);
      transaction.commit();
    });
    if (is_video) link_detections(dataset, sample.id);
  }
  if (finished > 0) {
    run.context.progress.note(fmt::format(
        "{} frames are finished, so their objects got predictions and none was added", finished));
  }
}

void store_parts(Dataset& dataset, RowId id, cv::Point origin, const LookedAt& crop,
                 const ImageModel& model, RowId model_id) {
  std::vector<ObjectPart> parts;
  for (const Annotation& found : crop.found) {
    Mask mask = found.mask;
    if (mask.empty()) {
      const auto& [x, y, width, height] = found.box;
      mask = fill_polygons({{{x, y}, {x + width, y}, {x + width, y + height}, {x, y + height}}},
                           crop.pixels.size());
    }
    mask = shifted(std::move(mask), origin);
    std::erase_if(mask, [](const PixelRun& run) { return run.y < 0 || run.begin < 0; });
    parts.push_back({model.classes()[found.class_index].name, std::move(mask), found.score});
  }
  for (const AnnotationClass& each : model.classes()) {
    if (std::ranges::count(parts, each.name, &ObjectPart::name) == 0) parts.push_back({each.name});
  }
  save_parts(dataset, id, model_id, parts);
}

void store_keypoints(Dataset& dataset, RowId id, cv::Point origin, Annotation found,
                     const ImageModel& model, RowId model_id) {
  ObjectDetails details = read_details(dataset, id);
  const bool by_a_model =
      dataset.value<bool>("SELECT 1 FROM keypoint_names WHERE object_id = ?", id) &&
      !dataset.value<bool>(
          "SELECT 1 FROM objects o JOIN frames f ON f.id = frame_id "
          "WHERE o.id = ? AND f.extra ->> 'drawing' NOT NULL",
          id);
  if (!details.keypoints.empty() && !by_a_model) return;
  for (Keypoint& point : found.keypoints) point.x += origin.x, point.y += origin.y;
  details.keypoints = details_of(found, {}).keypoints;
  save_details(dataset, id, details);
  save_keypoint_names(dataset, id, model_id, model.classes()[found.class_index].keypoint_names);
}

void find_in_crops(Dataset& dataset, Looker& looker, RowId model_id, const ImageModel& model) {
  constexpr std::size_t kStretch =
      512;  // A transaction each, so that other writers get their turn.
  for (RowId last = INT64_MIN;;) {
    std::vector<std::tuple<RowId, std::string, cv::Point>> objects;
    for (Query query(
             dataset,
             "SELECT id, name, crops.x_px, crops.y_px FROM objects JOIN crops ON object_id = id "
             "WHERE NOT retired AND id > ? ORDER BY id LIMIT ?",
             last, kStretch);
         query.next();) {
      auto& [id, name, origin] = objects.emplace_back();
      query.read(id, name, origin.x, origin.y);
      last = id;
    }
    if (objects.empty()) return;
    const auto open = [&](std::size_t index) -> std::function<cv::Mat()> {
      return [pixels = read_crop(dataset, std::get<0>(objects[index])).value_or(Crop()).pixels] {
        return pixels;
      };
    };
    std::vector<LookedAt> crops;
    looker.look_at(
        {objects.size(), open, [&](std::size_t index) { return std::get<1>(objects[index]); }},
        [&](LookedAt& crop) {
          if (!crop.pixels.empty()) crops.push_back(std::move(crop));
        });
    Transaction transaction(dataset);
    for (const LookedAt& crop : crops) {
      const auto& [id, name, origin] = objects[crop.index];
      if (model.task() == ImageTask::kRegress) {
        save_found_values(dataset, id, crop.found.front(), model, model_id);
      } else if (model.task() != ImageTask::kKeypoints) {
        store_parts(dataset, id, origin, crop, model, model_id);
      } else if (!crop.found.empty()) {
        store_keypoints(dataset, id, origin, crop.found.front(), model, model_id);
      }
    }
    transaction.commit();
  }
}

}  // namespace

void find_in_dataset(const Path& file, FindingRun& run) {
  if (!run.options.out.empty() || !run.shard.is_whole()) {
    throw UsageError("what this model finds is written into the dataset, without --out or --shard");
  }
  Dataset dataset(file, Dataset::Access::kWrite);
  std::vector<SampleRecord> samples = read_samples(dataset);
  // A sample with a volume was counted already, and what a second finder adds would count twice.
  const std::size_t counted = std::erase_if(samples, [&](const SampleRecord& sample) {
    return dataset
        .value<bool>("SELECT 1 FROM frames WHERE sample_id = ? AND usable_px NOT NULL", sample.id)
        .has_value();
  });
  std::erase_if(samples, [&](const SampleRecord& sample) {
    return !dataset.value<bool>("SELECT 1 FROM frames WHERE sample_id = ? AND width_px NOT NULL",
                                sample.id);
  });
  const ImageModel& model = run.model;
  const bool has_crops = dataset.value<bool>("SELECT 1 FROM crops").has_value();
  const std::string& on = run.options.on;
  const bool on_crops =
      model.task() == ImageTask::kRegress || on == "crops" ||
      (on == "auto" && has_crops && samples.empty() && (counted == 0 || model.fits_each_image()));
  if (on_crops && !has_crops)
    throw FileError(file, "holds no crops for {} to look at", model.name());
  if (!on_crops && samples.empty()) {
    throw FileError(
        file, "{}",
        counted == 0
            ? "holds no whole images"
            : "has its objects from `process`; run that again with --segmenter to find them "
              "with this model, or give --on crops to find parts within them");
  }
  if (!on_crops && counted > 0) {
    run.context.progress.warn(
        fmt::format("passed over {} samples whose objects are from `process`", counted));
  }
  Looker looker(run);
  Transaction transaction(dataset);
  const StoredModel stored = save_image_model(dataset, run, /*labels_objects=*/!on_crops);
  transaction.commit();
  if (on_crops) {
    find_in_crops(dataset, looker, stored.id, model);
  } else {
    find_in_frames(dataset, samples, looker, stored, run);
  }
  looker.finish();
  run.context.output.fact("looked_at", on_crops ? "crops" : "frames");
}

}  // namespace fulmar
