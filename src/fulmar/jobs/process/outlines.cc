// `fulmar outlines`: what was found, drawn on the frames that it was found in.

#include <opencv2/imgproc.hpp>

#include "fulmar/geometry/regions.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/process/sources.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

const cv::Scalar kCounted(0, 230, 255);
const cv::Scalar kOnBorder(255, 60, 160);

struct OutlinesOptions {
  Path dataset;
  Path out;
  int frames = 5;

  void declare(Settings& settings) {
    settings.add("dataset", dataset, "A dataset made by process").positional();
    settings.add("out", out, "A new folder for the pictures").required();
    settings.add("frames", frames, "How many frames of each sample, spread evenly").range(1, 1000);
  }
};

struct Marked {
  Mask mask;
  std::string label;
  bool touches_border = false;
};

cv::Mat draw(const cv::Mat& frame, const std::vector<Marked>& objects) {
  cv::Mat picture = flat_fielded({frame});
  if (picture.channels() == 1) cv::cvtColor(picture, picture, cv::COLOR_GRAY2RGB);
  // Small frames are enlarged, so that a line does not hide what it goes round.
  const int zoom = std::max(1024 / std::max(frame.cols, frame.rows), 1);
  cv::resize(picture, picture, {}, zoom, zoom, cv::INTER_NEAREST);
  for (const Marked& object : objects) {
    const cv::Rect box = widened(bounds(object.mask), 1);
    const cv::Scalar& colour = object.touches_border ? kOnBorder : kCounted;
    cv::Mat inside;
    cv::resize(mask_to_image(object.mask, box), inside, {}, zoom, zoom, cv::INTER_NEAREST);
    cv::dilate(inside, inside, cv::Mat());
    std::vector<std::vector<cv::Point>> lines;
    cv::findContours(inside, lines, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE, box.tl() * zoom);
    cv::drawContours(picture, lines, -1, colour);
    cv::putText(picture, object.label, box.tl() * zoom - cv::Point(0, 3), cv::FONT_HERSHEY_SIMPLEX,
                0.45, colour, 1, cv::LINE_AA);
  }
  return picture;
}

void draw_outlines(OutlinesOptions& options, JobContext& context) {
  const Dataset dataset(options.dataset);
  StagedOutput output(options.out, false);
  std::filesystem::create_directory(output.path());
  context.output.columns({"frame", "objects", "file"});
  for (const SampleRecord& sample : read_samples(dataset)) {
    if (sample.instrument != kCameraInstrument) continue;
    FrameList list = std::move(open_sources({sample.source}, {}, context.progress).front().list);
    const auto count = std::min<std::int64_t>(options.frames, std::ssize(list.frames()));
    std::map<std::string, std::vector<Marked>> chosen;
    for (std::int64_t step = 0; step < count; ++step) {
      chosen[list.frames()[step * list.frames().size() / count].name()];
    }
    select_objects(
        dataset, {.samples = {sample.name}, .include_left_out = true},
        [&](const SelectedObject& object) {
          const auto frame = chosen.find(object.frame_name);
          if (frame == chosen.end()) return;
          frame->second.push_back({read_details(dataset, object.id).mask,
                                   object.taxon_id ? object.label : "", object.touches_border});
        });
    cv::Mat frame;
    for (std::int64_t index = 0; index < std::ssize(list.frames()); ++index) {
      const auto objects = chosen.find(list.frames()[index].name());
      if (objects == chosen.end()) continue;
      const auto stored = find_frame(dataset, sample.id, objects->first);
      if (!stored || stored->status == "damaged") continue;
      list.read(index, frame);
      const std::string name = fmt::format("{}_{:06}.png", sample.name, stored->position);
      write_file(output.path() / name, encode_png(draw(frame, objects->second)));
      context.output.row({objects->first, objects->second.size(), (options.out / name).string()});
    }
  }
  output.publish();
}

const JobRegistration<OutlinesOptions> registration{
    "outlines", "Draw a dataset's objects on some of its frames, to check them", draw_outlines};

}  // namespace
}  // namespace fulmar
