// `simulate frames`: a SilCam deployment on disk, with its truth.

#include <opencv2/imgcodecs.hpp>

#include "fulmar/core/geodesy.h"
#include "fulmar/core/time.h"
#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/frames/frame_writer.h"
#include "fulmar/formats/output_files.h"
#include "fulmar/imaging/opencv_threads.h"
#include "fulmar/jobs/in_order.h"
#include "fulmar/jobs/job.h"
#include "fulmar/sim/scene.h"

namespace fulmar {
namespace {

struct SimulateFramesOptions {
  Path out;
  int frames = 40;
  std::string format = "silc";
  Path crops;
  double fps = 5;
  double pixel_size_um = 27.5;
  double path_length_mm = 30;
  double min_depth_m = 2;
  double max_depth_m = 38;
  int casts = 2;
  bool layers = true;
  double patchiness = 0;
  SceneOptions scene;

  void declare(Settings& settings) {
    settings.add("out", out, "A new folder for the frames and their truth").required();
    settings.add("frames", frames, "How many").range(1, 1e7);
    settings.add("format", format, "File format").choices({"silc", "png", "tiff", "bmp", "jpg"});
    settings.add("crops", crops,
                 "Draw real crops from this folder; their folders name the classes");
    settings.add("fps", fps, "Frames a second").range(0.001, 1000);
    settings.add("pixel-size", pixel_size_um, "Side of a pixel").unit("um").range(0.01, 1e4);
    settings.add("path-length", path_length_mm, "Water that the light crosses")
        .unit("mm")
        .range(0.001, 1e4);
    settings.add("min-depth", min_depth_m, "Top of each cast").unit("m").range(0, 11000);
    settings.add("max-depth", max_depth_m, "Bottom of each cast").unit("m").range(0, 11000);
    settings.add("casts", casts, "Descents and climbs, spread over the frames").range(1, 1e5);
    settings.add("layers", layers, "Each kind of drawn plankton gathers at a depth of its own");
    settings.add("patchiness", patchiness, "Sd of log abundance between stretches of ten frames")
        .range(0, 2);
    scene.declare(settings);
  }
};

// The vehicle's way through the water, and what lives along it.
struct Dive {
  const SimulateFramesOptions& options;
  const Scene& scene;

  [[nodiscard]] UnixTime time(double frame) const {
    return utc_time(2026, 4, 23, 9) + frame / options.fps;
  }
  // From 0 at the top of a cast to 1 at its bottom.
  [[nodiscard]] double descent(double frame) const {
    return std::abs(std::remainder((frame + 0.5) * options.casts / options.frames, 2));
  }
  [[nodiscard]] double depth_m(double frame) const {
    return std::lerp(options.min_depth_m, options.max_depth_m, descent(frame));
  }
  [[nodiscard]] GeoPoint position(double frame) const {
    constexpr double kSpeedMS = 1.5;
    return LocalFrame({63.45, 10.36}).to_geo({kSpeedMS * frame / options.fps, 0});
  }

  // Layers and patches move objects about, and leave their mean number as it is.
  [[nodiscard]] double abundance(const std::string& label, std::int64_t frame) const {
    double mean = options.scene.objects * scene.shares().at(label);
    const auto organism = std::ranges::find(organisms(), label, &Organism::label);
    if (options.layers && options.crops.empty() && organism != organisms().end()) {
      constexpr double kHalfWidth = 0.18;
      const double top = organism->layer_depth / kHalfWidth;
      const double bottom = (1 - organism->layer_depth) / kHalfWidth;
      const double average =
          kHalfWidth * std::sqrt(std::numbers::pi) / 2 * (std::erf(top) + std::erf(bottom));
      mean *= 0.2 + 0.8 * std::exp(-std::pow(descent(frame) / kHalfWidth - top, 2)) / average;
    }
    const double sd = options.patchiness;
    return mean * std::exp(Random(~options.scene.seed, frame / 10).normal(-sd * sd / 2, sd));
  }
};

SceneCrops read_crops(const Path& folder, std::uint64_t seed) {
  constexpr std::size_t kMostCrops = 5000;
  std::vector<Path> files = list_files(folder);
  std::ranges::shuffle(files, Random(seed));
  SceneCrops crops;
  std::size_t count = 0;
  for (const Path& file : files) {
    if (!cv::haveImageReader(file.string())) continue;
    const cv::Mat grey = cv::imread(file.string(), cv::IMREAD_GRAYSCALE);
    if (grey.empty()) throw FileError(file, "is not a readable image");
    crops[file.parent_path().filename().string()].push_back(crop_opacity(grey));
    if (++count == kMostCrops) break;
  }
  if (crops.empty()) throw FileError(folder, "holds no images");
  return crops;
}

std::string frame_name(UnixTime time, const SimulateFramesOptions& options) {
  const bool mono_silc = options.format == "silc" && options.scene.mono;
  return stamped_name(time, mono_silc ? "msilc" : options.format);
}

void write_table(const Path& file, const std::vector<std::string>& columns,
                 const std::function<void(TableSink&)>& write_rows) {
  OutputFile output(file);
  CsvWriter table(output.stream());
  table.columns(columns);
  write_rows(table);
  output.close();
}

// What a model of whole images can learn from. Only a drawn shape that shows whole has a length.
AnnotatedImage annotated(std::string name, const std::vector<TrueSighting>& truth,
                         const Dive& dive) {
  AnnotatedImage image{.name = std::move(name),
                       .size = {dive.options.scene.width_px, dive.options.scene.height_px}};
  const auto& labels = dive.scene.shares();
  for (const TrueSighting& seen : truth) {
    const std::size_t class_index = std::distance(labels.begin(), labels.find(seen.object.label));
    const bool has_length = seen.object.crop.empty() && !seen.touches_border;
    image.objects.push_back(
        {.class_index = class_index,
         .box = to_box(bounds(seen.mask)),
         .mask = seen.mask,
         .extra =
             has_length ? fmt::format(R"({{"length_px":{:.2f}}})", seen.object.length_px) : ""});
  }
  return image;
}

// Renders and writes frames on all cores, and lists their objects in order.
std::int64_t write_frames(const Path& folder, const Dive& dive, TableSink& truth,
                          const VisitImage& annotate, Progress& progress) {
  using Sightings = std::pair<int, std::vector<TrueSighting>>;
  const SimulateFramesOptions& options = dive.options;
  int next = 0;
  std::int64_t count = 0;
  const auto number = [&] {
    progress.throw_if_cancelled();
    return next < options.frames ? std::optional(next++) : std::nullopt;
  };
  const auto render = [&](int frame) {
    SceneFrame rendered = dive.scene.render(
        frame, dive.scene.populate(frame, std::bind_front(&Dive::abundance, dive)));
    write_frame_file(folder / frame_name(dive.time(frame), options), rendered.image);
    return Sightings(frame, std::move(rendered.truth));
  };
  const auto list = [&](const Sightings& sightings) {
    const UnixTime time = dive.time(sightings.first);
    for (const TrueSighting& seen : sightings.second) {
      truth.row({frame_name(time, options), format_time(time), dive.depth_m(sightings.first),
                 seen.object.id, seen.object.label, seen.x_px, seen.y_px, seen.area_px, seen.esd_px,
                 seen.esd_px * options.pixel_size_um, seen.box.x, seen.box.y, seen.box.width,
                 seen.box.height, seen.touches_border, seen.overlaps});
      ++count;
    }
    annotate(annotated(frame_name(time, options), sightings.second, dive), {});
    progress.update("Rendering frames", sightings.first + 1, options.frames);
  };
  work_in_order(2, number, render, list);
  return count;
}

void simulate_frames(SimulateFramesOptions& options, JobContext& context) {
  if (options.min_depth_m > options.max_depth_m) {
    throw UsageError("--min-depth {} is below --max-depth {}", options.min_depth_m,
                     options.max_depth_m);
  }
  StagedOutput output(options.out, false);
  prepare_program_for_images();
  const Scene scene(options.scene, options.crops.empty()
                                       ? SceneCrops()
                                       : read_crops(options.crops, options.scene.seed));
  const Dive dive{options, scene};
  const Path& folder = output.path();
  std::filesystem::create_directories(folder);
  const double volume_l = 1e-12 * options.scene.width_px * options.scene.height_px *
                          std::pow(options.pixel_size_um, 2) * options.path_length_mm;

  std::int64_t sightings = 0;
  write_table(
      folder / "truth.csv",
      {"frame", "time", "depth_m", "individual", "label", "x_px", "y_px", "area_px", "esd_px",
       "esd_um", "left_px", "top_px", "width_px", "height_px", "touches_border", "overlaps"},
      [&](TableSink& table) {
        AnnotationFeed feed{.for_each = [&](const VisitImage& annotate) {
          sightings = write_frames(folder, dive, table, annotate, context.progress);
        }};
        for (const auto& [label, share] : scene.shares()) feed.classes.push_back({label});
        write_coco(feed, folder / "truth_coco.json");
      });
  write_table(folder / "truth_concentration.csv", {"frame", "depth_m", "label", "per_l"},
              [&](TableSink& table) {
                for (int frame = 0; frame < options.frames; ++frame) {
                  for (const auto& [label, share] : scene.shares()) {
                    table.row({frame_name(dive.time(frame), options), dive.depth_m(frame), label,
                               dive.abundance(label, frame) / volume_l});
                  }
                }
              });
  write_table(folder / "nav.csv", {"time", "depth_m", "latitude", "longitude"},
              [&](TableSink& table) {
                for (int frame = -1; frame <= options.frames; ++frame) {
                  const GeoPoint position = dive.position(frame);
                  table.row({format_time(dive.time(frame)), dive.depth_m(frame), position.latitude,
                             position.longitude});
                }
              });
  write_file(folder / "config.toml",
             fmt::format("pixel_size = {}  # um\npath_length = {}  # mm\nnav = \"nav.csv\"\n",
                         options.pixel_size_um, options.path_length_mm));
  output.publish();
  context.output.fact("frames", options.frames);
  context.output.fact("sightings", sightings);
  context.output.fact("frame_volume_l", volume_l);
  context.output.fact("mean_per_l", options.scene.objects / volume_l);
  context.output.fact("config", (options.out / "config.toml").string());
}

const JobRegistration<SimulateFramesOptions> registration(
    "simulate frames", "Render camera frames with their truth, navigation and calibration",
    simulate_frames);

}  // namespace
}  // namespace fulmar
