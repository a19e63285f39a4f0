// `calibrate`: the pixel size, from beads of a known diameter or from a ruler.

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/measure_crop.h"
#include "fulmar/jobs/input_files.h"
#include "fulmar/jobs/job.h"
#include "fulmar/store/selection.h"
#include "fulmar/traits/beads.h"
#include "fulmar/traits/ruler.h"

namespace fulmar {
namespace {

constexpr double kMostPixels = 64e6;

struct CalibrateOptions {
  std::vector<Path> inputs;
  std::optional<double> bead_um;
  std::optional<double> spacing_um;
  std::vector<std::string> samples;

  void declare(Settings& settings) {
    settings.add("inputs", inputs, "Images, folders of them, or for beads a dataset").positional();
    settings.add("beads", bead_um, "They show beads of this diameter").unit("um").range(1e-3, 1e6);
    settings.add("ruler", spacing_um, "They show a ruler whose finest marks are this far apart")
        .unit("um")
        .range(1e-3, 1e7);
    settings.add("sample", samples,
                 "The sample of a dataset that holds the beads; by default those marked as beads, "
                 "or else all");
  }
};

// From 0 to 1.
cv::Mat1f read_grey(const Path& file) {
  cv::Mat pixels;
  read_frame_file(file, pixels);
  if (pixels.total() > kMostPixels)
    throw FileError(file, "has more than 64 million pixels; cut out a part of it");
  if (pixels.channels() == 3) cv::cvtColor(pixels, pixels, cv::COLOR_RGB2GRAY);
  // A 16-bit file does not say how many of its bits the camera uses.
  cv::Mat1f grey;
  pixels.convertTo(grey, CV_32F, 1 / std::max(255.0, cv::norm(pixels, cv::NORM_INF)));
  return grey;
}

// Finds them roughly, against the smooth light; then each is measured as any crop is.
void add_objects(const cv::Mat1f& grey, std::vector<Shape>& objects) {
  cv::Mat1b levels;
  grey.convertTo(levels, CV_8U, 255);
  cv::Mat1b light;
  cv::resize(levels, light, {32, 32}, 0, 0, cv::INTER_NEAREST);
  cv::medianBlur(light, light, 25);
  cv::resize(light, light, levels.size());
  cv::Mat1b contrast;
  cv::absdiff(levels, light, contrast);
  cv::blur(contrast, contrast, {3, 3});
  cv::Mat1b found;
  constexpr double kLeastContrast = 8;
  const double otsu = cv::threshold(contrast, found, 0, 255, cv::THRESH_OTSU);
  const cv::Rect image({}, levels.size());
  const Mask foreground = fill_holes(mask_from_image(contrast > std::max(otsu, kLeastContrast)));
  for (const Mask& region : connected_regions(foreground, {.min_area_px = 12})) {
    const cv::Rect box = bounds(region);
    if ((widened(box, 1) & image) != widened(box, 1)) continue;
    const cv::Rect window = widened(box, 4 + box.width / 8) & image;
    const std::optional<Shape> shape = measure_crop(levels(window).clone()).shape;
    if (shape && box.contains(window.tl() + cv::Point(shape->x_px, shape->y_px)))
      objects.push_back(*shape);
  }
}

void add_objects(const Dataset& dataset, std::vector<std::string> samples,
                 std::vector<Shape>& objects) {
  const bool is_chosen = !samples.empty();
  for (Query query(dataset, "SELECT name FROM samples WHERE status = 'bead'");
       !is_chosen && query.next();) {
    samples.push_back(query.get<std::string>());
  }
  select_objects(dataset, {.samples = samples, .include_left_out = !samples.empty()},
                 [&](const SelectedObject& object) {
                   if (object.shape && !object.touches_border) objects.push_back(*object.shape);
                 });
}

// `doubt` is the relative standard error.
void write_pixel_size(double pixel_size_um, std::optional<double> doubt, JobOutput& output) {
  output.fact("pixel_size_um", pixel_size_um);
  output.fact("pixel_size_um_low", pixel_size_um * (1 - 2 * doubt.value_or(NAN)));
  output.fact("pixel_size_um_high", pixel_size_um * (1 + 2 * doubt.value_or(NAN)));
}

void calibrate_by_beads(const CalibrateOptions& options, JobContext& context) {
  std::vector<Shape> objects;
  for (const Path& file : input_files(options.inputs, "images", is_frame_file)) {
    context.progress.throw_if_cancelled();
    if (is_dataset(file)) {
      add_objects(Dataset(file), options.samples, objects);
    } else {
      add_objects(read_grey(file), objects);
    }
  }
  const std::optional<BeadSizes> beads = size_beads(objects);
  const Path& input = options.inputs.front();
  if (!beads) {
    throw FileError(input,
                    "no beads were found: {} objects lie clear of the border, and none is round",
                    objects.size());
  }
  if (beads->share < 0.5 || beads->sd_px > 0.075 * beads->mean_px) {
    throw FileError(
        input, "its round objects are not of one size, so it is not clear which are the beads");
  }
  if (beads->count < 10)
    context.progress.warn(fmt::format("only {} beads; their own spread may matter", beads->count));
  if (beads->mean_px < 10)
    context.progress.warn("beads under 10 pixels across are hard to size; use larger ones");
  write_pixel_size(*options.bead_um / beads->mean_px,
                   beads->sd_px.value_or(NAN) / beads->mean_px / std::sqrt(beads->count),
                   context.output);
  context.output.fact("beads", beads->count);
  context.output.fact("other_objects", std::ssize(objects) - beads->count);
  context.output.fact("diameter_px", beads->mean_px);
  context.output.fact("diameter_sd_px", beads->sd_px);
}

void calibrate_by_ruler(const CalibrateOptions& options, JobContext& context) {
  RulerMarks all;
  const std::vector<Path> files = input_files(options.inputs, "images", is_frame_file);
  for (const Path& file : files) {
    context.progress.throw_if_cancelled();
    const std::optional<RulerMarks> marks = find_ruler_marks(read_grey(file));
    if (!marks)
      throw FileError(
          file, "no ruler was found: it takes six evenly spaced marks, at least 4 pixels apart");
    if (all.count > 0 && std::abs(marks->spacing_px / all.spacing_px - 1) > 0.03) {
      throw FileError(file, "its marks are {:.2f} pixels apart, but those of {} are {:.2f}",
                      marks->spacing_px, files.front().string(), all.spacing_px);
    }
    if (marks->unevenness > 0.02) {
      context.progress.warn(
          fmt::format("{}: the marks stand {:.0f}% wider at one end; is the ruler tilted?",
                      file.string(), 100 * marks->unevenness));
    }
    all.count += marks->count;
    const double share = static_cast<double>(marks->count) / all.count;
    const double disagreement = share < 1 ? std::abs(marks->spacing_px - all.spacing_px) / 2 : 0;
    all.spacing_px = std::lerp(all.spacing_px, marks->spacing_px, share);
    all.spacing_sd_px = std::max({all.spacing_sd_px, marks->spacing_sd_px, disagreement});
  }
  write_pixel_size(*options.spacing_um / all.spacing_px, all.spacing_sd_px / all.spacing_px,
                   context.output);
  context.output.fact("marks", all.count);
  context.output.fact("spacing_px", all.spacing_px);
}

void calibrate(CalibrateOptions& options, JobContext& context) {
  if (options.bead_um.has_value() == options.spacing_um.has_value()) {
    throw UsageError(
        "give either --beads with their diameter, or --ruler with the spacing of its finest marks");
  }
  options.bead_um ? calibrate_by_beads(options, context) : calibrate_by_ruler(options, context);
}

const JobRegistration<CalibrateOptions> registration(
    "calibrate", "Find the pixel size from images of beads or of a ruler", calibrate);

}  // namespace
}  // namespace fulmar
