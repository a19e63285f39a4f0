#include "fulmar/core/parse_time.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/jobs/find/found_table.h"
#include "fulmar/jobs/find/looking.h"
#include "fulmar/jobs/input_files.h"
#include "fulmar/jobs/process/sources.h"
#include "fulmar/jobs/video/link_detections.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/shards.h"
#include "fulmar/store/staged_dataset.h"
#include "fulmar/tracking/box_tracker.h"

namespace fulmar {
namespace {

// A video, or the still images of one input.
struct Footage {
  FrameSource source;
  Path typed_folder;  // As the user wrote it, so that the table's files are theirs.
  bool is_video = false;
  std::int64_t begin = 0;  // The frames of this shard.
  std::int64_t end = 0;

  [[nodiscard]] const ListedFrame& frame(std::size_t index) const {
    return source.list.frames()[begin + index];
  }
};

std::vector<Path> files_of(const Path& input) {
  return input_files({&input, 1}, "images or video", [&](const Path& file) {
    return (is_image_file(file) || is_frame_file(file) || is_video_file(file)) &&
           std::ranges::none_of(file.lexically_relative(input).parent_path(), is_mask_folder);
  });
}

std::vector<Footage> open_footage(const std::vector<Path>& inputs, FindingRun& run) {
  FrameClock clock{run.options.frames_per_s};
  if (!run.options.start_time.empty()) clock.start = parse_time(run.options.start_time);
  std::vector<Footage> all;
  const auto add = [&](const Path& folder, const std::vector<Path>& files, const Path& origin,
                       bool is_video) {
    all.push_back({{weakly_canonical(absolute(origin)),
                    FrameList(folder, files, clock, run.context.progress)},
                   folder,
                   is_video && run.model.task() != ImageTask::kRegress});
  };
  std::map<Path, std::vector<Path>> stills;  // By folder.
  for (const Path& input : inputs) {
    for (const Path& file : files_of(input)) {
      if (is_video_file(file)) {
        add(file.parent_path(), {file}, file, true);
      } else {
        stills[file == input ? file.parent_path() : input].push_back(file);
      }
    }
  }
  for (const auto& [folder, files] : stills) {
    add(folder, files, folder.empty() ? "." : folder, clock.frames_per_s.has_value());
  }
  // A video stays whole, so that its individuals do.
  for (std::size_t index = 0; Footage& footage : all) {
    const auto count = std::ssize(footage.source.list.frames());
    const Portion own = run.shard.portion().of_item(index++, all.size());
    const auto frame_at = [&](double edge) -> std::int64_t {
      if (footage.is_video) return edge > 0.5 ? count : 0;
      return std::llround(std::clamp(edge, 0.0, 1.0) * count);
    };
    footage.begin = frame_at(own.from);
    footage.end = frame_at(own.to);
  }
  return all;
}

int orientation_of(const Path& file) {
  const std::string extension = extension_of(file);
  return extension == ".jpg" || extension == ".jpeg"
             ? read_image_header(read_file(file)).orientation
             : 1;
}

ImageSeries series_of(Footage& footage) {
  const auto open = [&footage](std::size_t index) -> std::function<cv::Mat()> {
    FrameList& list = footage.source.list;
    if (footage.frame(index).page < 0) {
      return [file = list.path(footage.begin + index)] {
        cv::Mat pixels;
        read_frame_file(file, pixels);
        return turn_upright(pixels, orientation_of(file));
      };
    }
    cv::Mat pixels;
    list.read(footage.begin + index, pixels);
    return [pixels = pixels.clone()] { return pixels; };
  };
  return {static_cast<std::size_t>(footage.end - footage.begin), open,
          [&footage](std::size_t index) { return footage.frame(index).name(); }, footage.is_video};
}

// The rows wait for the video's end, when each object's individual is known.
std::int64_t list_video(Footage& footage, Looker& looker, FoundTable& table) {
  std::vector<TrackedBox> boxes;
  std::vector<std::pair<Annotation, cv::Size>> objects;
  looker.look_at(series_of(footage), [&](LookedAt& image) {
    for (Annotation& object : image.found) {
      boxes.push_back({static_cast<std::int64_t>(image.index), object.box, *object.score,
                       static_cast<int>(object.class_index)});
      objects.emplace_back(std::move(object), image.pixels.size());
    }
  });
  int individuals = 0;
  for (std::size_t at = 0; const int individual : track_boxes(boxes)) {
    const auto& [object, size] = objects[at];
    const ListedFrame& frame = footage.frame(boxes[at].frame);
    VideoPlace place{boxes[at++].frame};
    if (frame.time && footage.frame(0).time)
      place.time_s = std::round(1e4 * (*frame.time - *footage.frame(0).time)) / 1e4;
    if (individual >= 0) place.individual = individual + 1;
    individuals = std::max(individuals, individual + 1);
    if (individual >= 0 || *object.score >= looker.min_score()) {
      table.add(footage.typed_folder / frame.file, size, object, place);
    }
  }
  return individuals;
}

std::int64_t write_table(std::vector<Footage>& all, Looker& looker, FindingRun& run) {
  FoundTable table(run.model, std::ranges::any_of(all, &Footage::is_video), run.context.output);
  std::int64_t individuals = 0;
  for (Footage& footage : all) {
    if (footage.is_video) {
      individuals += list_video(footage, looker, table);
      continue;
    }
    looker.look_at(series_of(footage), [&](LookedAt& image) {
      for (const Annotation& object : image.found) {
        table.add(footage.typed_folder / footage.frame(image.index).name(), image.pixels.size(),
                  object);
      }
    });
  }
  return individuals;
}

void write_json(std::vector<Footage>& all, Looker& looker, const FindingRun& run,
                const Path& file) {
  const auto for_each = [&](const VisitImage& visit) {
    for (Footage& footage : all) {
      footage.is_video = false;
      looker.look_at(series_of(footage), [&](LookedAt& image) {
        if (image.pixels.empty()) return;
        const std::string name = footage.frame(image.index).name();
        visit({.name = all.size() > 1 ? (footage.typed_folder / name).string() : name,
               .size = image.pixels.size(),
               .objects = std::move(image.found)},
              {});
      });
    }
  };
  write_coco({run.model.classes(), for_each}, file);
}

std::int64_t write_dataset(std::vector<Footage>& all, Looker& looker, const FindingRun& run,
                           Dataset& dataset) {
  std::int64_t individuals = 0;
  const StoredModel stored =
      save_image_model(dataset, run, run.model.task() != ImageTask::kRegress);
  std::string listing;
  for (Footage& footage : all) {
    Transaction transaction(dataset);
    SampleRecord sample =
        sample_for(dataset, footage.source, footage.is_video ? "video" : "images");
    sample.pixel_size_um = run.options.pixel_size_um;
    save_sample(dataset, sample);
    looker.look_at(series_of(footage), [&](LookedAt& image) {
      const ListedFrame& listed = footage.frame(image.index);
      FrameRecord frame{.sample_id = sample.id,
                        .name = listed.name(),
                        .position = footage.begin + static_cast<std::int64_t>(image.index),
                        .where = {listed.time}};
      if (image.pixels.empty()) {
        frame.status = "damaged";
        return save_frame(dataset, frame);
      }
      frame.width_px = image.pixels.cols;
      frame.height_px = image.pixels.rows;
      save_frame(dataset, frame);
      // Other frames are read from their files again, but those would lie on their side.
      if (orientation_of(footage.source.list.path(frame.position)) != 1) {
        dataset.execute("INSERT INTO frame_images VALUES (?, ?)", frame.id,
                        Blob{encode_png(image.pixels)});
      }
      for (const Annotation& object : image.found) {
        save_found(dataset, sample, frame, image.pixels, object, run.model, stored);
      }
    });
    transaction.commit();
    if (footage.is_video) individuals += link_detections(dataset, sample.id);
    listing += fmt::format("{} {}\n", sample.fingerprint, footage.source.list.frames().size());
  }
  if (!run.shard.is_whole()) {
    save_shard(dataset, {"predict", sha256(listing), run.shard,
                         result_settings(run.context.settings), true});
  }
  return individuals;
}

}  // namespace

void find_in_files(const std::vector<Path>& inputs, FindingRun& run) {
  const ImagePredictOptions& options = run.options;
  const std::string kind = extension_of(options.out);
  if (!options.out.empty() && kind != ".fulmar" &&
      (kind != ".json" || run.model.task() == ImageTask::kRegress)) {
    throw UsageError(
        "--out takes NAME.fulmar, or for objects NAME.json; the table goes to standard output");
  }
  std::vector<Footage> all = open_footage(inputs, run);
  Looker looker(run);
  std::int64_t individuals = 0;
  if (options.out.empty()) {
    individuals = write_table(all, looker, run);
    looker.finish();
  } else if (kind == ".json") {
    StagedOutput output(options.out, options.overwrite);
    write_json(all, looker, run, output.path());
    looker.finish();
    output.publish();
  } else {
    StagedDataset output(options.out, options.overwrite);
    individuals = write_dataset(all, looker, run, output.dataset());
    looker.finish();
    output.publish();
  }
  if (std::ranges::any_of(all, &Footage::is_video))
    run.context.output.fact("individuals", individuals);
}

}  // namespace fulmar
