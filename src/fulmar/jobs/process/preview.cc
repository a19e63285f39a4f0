// `fulmar preview`: one frame, analysed as `process` would. Dirt, which shows only over many
// frames, is not told apart.

#include <fmt/ranges.h>

#include "fulmar/geometry/polygon.h"
#include "fulmar/jobs/process/process_options.h"
#include "fulmar/jobs/process/run_frames.h"
#include "fulmar/jobs/report/page.h"

namespace fulmar {
namespace {

// As a JSON string.
std::string svg_path(const Mask& mask) {
  std::string path;
  for (const Polygon& ring : trace_outlines(mask)) {
    for (const cv::Point2d& corner : ring) {
      path += fmt::format("{}{} {}", &corner == ring.data() ? 'M' : 'L', corner.x, corner.y);
    }
    path += 'Z';
  }
  return '"' + path + '"';
}

struct PreviewOptions {
  ProcessOptions process;
  int frame = 1;
  bool picture = false;

  void declare(Settings& settings) {
    process.declare(settings);
    settings.at("out").required(false).help = "Passed over, since nothing is stored";
    settings.add("frame", frame, "Which frame, counted from 1").range(1, 2e9);
    settings.add("picture", picture, "With --json, also give the frame as a JPEG");
  }
};

void preview(PreviewOptions& options, JobContext& context) {
  std::vector<FrameSource> sources = prepare_process(options.process, context);
  const FrameAnalyser analyser(options.process.analysis);
  std::int64_t count = 0;
  std::int64_t index = 0;
  FrameList* list = nullptr;
  std::optional<double> pixel_um;
  for (FrameSource& source : sources) {
    if (count < options.frame) {
      list = &source.list;
      pixel_um = source.facts.pixel_size_um;
      index = options.frame - 1 - count;
    }
    count += std::ssize(source.list.frames());
  }
  if (options.frame > count) throw UsageError("--frame must be from 1 to {}", count);
  cv::Mat pixels;
  const AnalysedFrame frame = analyse_one(*list, index, analyser, pixels, context.progress);
  if (pixels.empty()) throw Error("{}", frame.record.reason);

  JobOutput& output = context.output;
  if (!pixel_um) pixel_um = analyser.options().pixel_size_um;
  output.columns(
      {"x_px", "y_px", "area_px", "esd_um", "contrast", "touches_border", "label", "score"});
  std::vector<std::string> outlines;
  for (const AnalysedObject& object : frame.objects) {
    const Shape& shape = object.shape;
    output.row({shape.x_px, shape.y_px, shape.area_px, shape.esd_px() * pixel_um.value_or(NAN),
                object.contrast, object.touches_border,
                object.answer.unknown ? Cell("unknown")
                : object.best_class   ? Cell(analyser.classes()[*object.best_class])
                                      : Cell(),
                object.score});
    outlines.push_back(svg_path(object.mask));
  }
  output.fact("frame", list->frames()[index].name());
  output.fact("frames", count);
  output.fact("status", frame.record.status);
  output.fact("reason", frame.record.reason);
  output.fact("width_px", pixels.cols);
  output.fact("height_px", pixels.rows);
  output.fact("pixel_size_um", pixel_um);
  output.detail("outlines", fmt::format("[{}]", fmt::join(outlines, ",")));
  if (options.picture) output.detail("picture", '"' + image_url(flat_fielded({pixels})) + '"');
}

const JobRegistration<PreviewOptions> registration{
    "preview", "Print what `process` would find in one frame, to tune its settings", preview};

}  // namespace
}  // namespace fulmar
