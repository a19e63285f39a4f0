// `add-images`: whole images and frames of video go into a dataset, to be drawn on.

#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/process/sources.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/drawing_state.h"
#include "fulmar/store/pictures.h"
#include "fulmar/store/rows.h"

namespace fulmar {
namespace {

struct AddImagesOptions {
  std::vector<Path> inputs;
  Path out;
  int every = 1;
  std::optional<double> pixel_size_um;

  void declare(Settings& settings) {
    settings.add("input", inputs, "Folders of images, image files or videos").positional();
    settings.add("out", out, "The dataset to make or add to").required();
    settings.add("every", every, "Take one frame in this many").range(1, 1e9);
    settings.add("pixel-size", pixel_size_um, "For sizes and the ruler")
        .unit("um")
        .range(1e-3, 1e7);
  }
};

// PNG and upright JPEG stay as they are. What was compressed with loss before is JPEG again, as it
// would take ten times the room in PNG.
std::string image_file(FrameList& list, std::int64_t index) {
  const Path file = list.path(index);
  cv::Mat pixels;
  list.read(index, pixels);
  std::string bytes = list.frames()[index].page < 0 ? read_file(file) : "";
  const bool is_for_web = !web_image_extension(bytes).empty();
  const int orientation = is_for_web ? read_image_header(bytes).orientation : 1;
  if (is_for_web && orientation == 1) return bytes;
  if (!is_for_web && !is_video_file(file)) return encode_png(pixels);
  return encode_jpeg(turn_upright(pixels, orientation), /*quality=*/97);
}

void add_frame(Dataset& dataset, const SampleRecord& sample, const ListedFrame& listed,
               std::int64_t position, std::string_view image) {
  const cv::Size size = read_image_header(image).stored_size;
  FrameRecord frame{.sample_id = sample.id,
                    .name = listed.name(),
                    .position = position,
                    .width_px = size.width,
                    .height_px = size.height,
                    .where = {listed.time}};
  save_frame(dataset, frame);
  set_drawing_state(dataset, frame.id, DrawingState::kWaiting);
  dataset.execute("INSERT INTO frame_images VALUES (?, ?)", frame.id, Blob{image});
}

void add_images(AddImagesOptions& options, JobContext& context) {
  constexpr int kFramesInCommit = 16;
  std::vector<FrameSource> sources = open_sources(options.inputs, {}, context.progress);
  Dataset dataset(options.out, Dataset::Access::kCreate);
  const RowId run_id = add_run(dataset, "add-images", context.settings.to_json());
  std::int64_t added = 0, known = 0, unreadable = 0;
  for (FrameSource& source : sources) {
    SampleRecord sample = sample_for(dataset, source, "images");
    sample.extra = sample_extra_of("");
    sample.run_id = run_id;
    if (options.pixel_size_um) sample.pixel_size_um = options.pixel_size_um;
    save_sample(dataset, sample);
    const std::vector<ListedFrame>& frames = source.list.frames();
    for (std::int64_t index = 0; index < std::ssize(frames);) {
      std::map<std::int64_t, std::string> images;  // Read first, to keep the transaction short.
      for (; index < std::ssize(frames) && images.size() < kFramesInCommit;
           index += options.every) {
        context.progress.throw_if_cancelled();
        context.progress.update("images", index, frames.size());
        if (find_frame(dataset, sample.id, frames[index].name())) {
          ++known;
          continue;
        }
        try {
          images.emplace(index, image_file(source.list, index));
        } catch (const FileError& error) {
          ++unreadable;
          context.progress.warn(error.what());
        }
      }
      Transaction transaction(dataset);
      for (const auto& [at, image] : images) add_frame(dataset, sample, frames[at], at, image);
      transaction.commit();
      added += std::ssize(images);
    }
  }
  if (added + known == 0) throw FileError(options.inputs.front(), "none of its images can be read");
  context.output.fact("dataset", options.out.string());
  context.output.fact("images", added);
  context.output.fact("images_known", known);
  context.output.fact("unreadable_images", unreadable);
}

const JobRegistration<AddImagesOptions> registration(
    "add-images", "Put whole images or frames of video into a dataset, to be drawn on", add_images);

}  // namespace
}  // namespace fulmar
