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
constexpr std::size_t kLongestStem = 100;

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

cv::Mat draw(const cv::Mat& frame, const std::vector<Marked>& objects,
             const std::optional<cv::RotatedRect>& disc) {
  // An underexposed image is brightened, or there would be nothing to check the lines against.
  cv::Mat picture;
  cv::normalize(frame, picture, 255, 0, cv::NORM_INF, CV_8U);
  if (picture.channels() == 1) cv::cvtColor(picture, picture, cv::COLOR_GRAY2RGB);
  // Small frames are enlarged, so that a line does not hide what it goes round.
  const int zoom = std::max(1024 / std::max(frame.cols, frame.rows), 1);
  cv::resize(picture, picture, {}, zoom, zoom, cv::INTER_NEAREST);
  if (disc) {
    cv::ellipse(picture, {disc->center * zoom, disc->size * static_cast<float>(zoom), disc->angle},
                kOnBorder);
  }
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

// The plate or field stop that was found in a still image.
std::optional<cv::RotatedRect> disc_in(const Dataset& dataset, const FrameRecord& frame) {
  std::vector<float> terms;
  for (Query query(dataset, "SELECT value FROM json_each(?, '$.disc')", frame.extra);
       query.next();) {
    terms.push_back(query.get<double>());
  }
  if (terms.size() != 5) return std::nullopt;
  return cv::RotatedRect({terms[0], terms[1]}, {terms[2], terms[3]}, terms[4]);
}

// A folder's or video's frames. Many slides share one.
struct Source {
  FrameList list;
  std::map<std::string, std::int64_t> indices;  // By name.
};

struct ChosenFrame {
  std::string sample;
  bool is_still = false;
  FrameList* list = nullptr;
  std::int64_t index = 0;
  FrameRecord stored;
};

Source& source_at(const Path& origin, std::map<Path, Source>& sources, Progress& progress) {
  if (sources.contains(origin)) return sources.at(origin);
  Source source{std::move(open_sources({origin}, {}, progress).front().list)};
  for (std::int64_t index = 0; const ListedFrame& frame : source.list.frames())
    source.indices[frame.name()] = index++;
  return sources.emplace(origin, std::move(source)).first->second;
}

// Spread evenly over each sample's frames that are both stored and still there.
std::vector<ChosenFrame> choose_frames(const Dataset& dataset, std::map<Path, Source>& sources,
                                       std::size_t most, Progress& progress) {
  std::vector<ChosenFrame> chosen;
  for (const SampleRecord& sample : read_samples(dataset)) {
    const bool is_still = sample.instrument == "micrograph" || sample.instrument == "colonies";
    if (sample.instrument != kCameraInstrument && !is_still) continue;
    Source& source = source_at(sample.source, sources, progress);
    std::vector<std::int64_t> indices;
    for (Query query(dataset, "SELECT name FROM frames WHERE sample_id = ? AND status != 'damaged'",
                     sample.id);
         query.next();) {
      const auto listed = source.indices.find(query.get<std::string>());
      if (listed != source.indices.end()) indices.push_back(listed->second);
    }
    std::ranges::sort(indices);
    const std::size_t count = std::min(most, indices.size());
    for (std::size_t step = 0; step < count; ++step) {
      const std::int64_t index = indices[step * indices.size() / count];
      chosen.push_back({sample.name, is_still, &source.list, index,
                        *find_frame(dataset, sample.id, source.list.frames()[index].name())});
    }
  }
  return chosen;
}

void draw_outlines(OutlinesOptions& options, JobContext& context) {
  const Dataset dataset(options.dataset);
  StagedOutput output(options.out, false);
  std::filesystem::create_directory(output.path());
  std::map<Path, Source> sources;
  const std::vector<ChosenFrame> chosen =
      choose_frames(dataset, sources, options.frames, context.progress);
  std::map<RowId, std::vector<Marked>> marked;
  for (const ChosenFrame& each : chosen) marked[each.stored.id];
  select_objects(dataset, {.include_left_out = true}, [&](const SelectedObject& object) {
    const auto frame = marked.find(object.frame_id.value_or(0));
    if (frame == marked.end()) return;
    frame->second.push_back({read_details(dataset, object.id).mask,
                             object.taxon_id ? object.label : "", object.touches_border});
  });
  context.output.columns({"frame", "objects", "file"});
  cv::Mat frame;
  for (std::size_t done = 0; const auto& [sample, is_still, list, index, stored] : chosen) {
    context.progress.throw_if_cancelled();
    list->read(index, frame);
    std::string name = fmt::format(
        "{}_{:06}{}.png", sample, stored.position,
        is_still ? "_" + Path(stored.name).stem().string().substr(0, kLongestStem) : "");
    std::ranges::replace(name, '/', '_');  // A sheet may have named the sample.
    write_file(output.path() / name,
               encode_png(draw(frame, marked[stored.id], disc_in(dataset, stored))));
    context.output.row({stored.name, marked[stored.id].size(), (options.out / name).string()});
    context.progress.update("pictures", ++done, chosen.size());
  }
  output.publish();
  context.progress.note("Objects in cyan count. Those in pink touch the border, and do not");
}

const JobRegistration<OutlinesOptions> registration{
    "outlines", "Draw a dataset's objects on some of its frames, to check them", draw_outlines};

}  // namespace
}  // namespace fulmar
