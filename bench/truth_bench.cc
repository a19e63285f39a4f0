// Imaging against simulated truth: false objects, misses, sizes and concentrations.

#include <fmt/format.h>

#include <opencv2/imgcodecs.hpp>

#include "fulmar/imaging/coincidence.h"
#include "fulmar/sim/scene.h"

namespace fulmar {
namespace {

struct Tally {
  int objects = 0;
  int separate = 0;  // True objects clear of others, of dirt and of the border.
  int found = 0;
  int sized_right = 0;  // Within 2% or 0.3 px.
  double error_px = 0;
  double weights = 0;
  double expected = 0;  // True centres in the usable area.
};

void compare(const SceneFrame& frame, const Background& background, const SegmentReport& report,
             Tally& tally) {
  tally.objects += std::ssize(report.objects);
  for (const FoundObject& object : report.objects) tally.weights += object.weight;
  for (const TrueSighting& truth : frame.truth) {
    const cv::Point centre(std::lround(truth.object.x_px), std::lround(truth.object.y_px));
    tally.expected += background.usable.contains(centre) ? 1 : 0;
    if (truth.overlaps || truth.touches_border || background.usable.touches_border(truth.box))
      continue;
    ++tally.separate;
    for (const FoundObject& object : report.objects) {
      if (std::hypot(object.shape.x_px - truth.x_px, object.shape.y_px - truth.y_px) > 2) continue;
      const double error_px = object.shape.esd_px() - truth.esd_px;
      ++tally.found;
      tally.error_px += error_px;
      tally.sized_right += std::abs(error_px) <= std::max(0.3, 0.02 * truth.esd_px) ? 1 : 0;
      break;
    }
  }
}

Tally run(const SceneOptions& options, int frames, const SceneCrops& crops = {}) {
  const Scene scene(options, crops);
  std::vector<std::int64_t> window;
  std::map<std::int64_t, std::shared_ptr<const Keyframe>> keyframes;
  Background background;
  Tally tally;
  for (int index = 0; index < frames; ++index) {
    if (const auto wanted = keyframe_positions(index, std::max(frames, 100)); wanted != window) {
      window = wanted;
      keyframes.erase(keyframes.begin(), keyframes.lower_bound(window.front()));
      Keyframes chosen;
      for (const std::int64_t key : window) {
        if (!keyframes[key])
          keyframes[key] = std::make_shared<Keyframe>(scene.render(key).image, cv::Rect());
        chosen.push_back(keyframes[key]);
      }
      background = make_background(chosen, find_polarity(chosen).bright_objects);
    }
    const SceneFrame frame = scene.render(index);
    SegmentReport report = segment_frame(frame.image, background);
    allow_for_coincidence(report, background.usable.area_px());
    if (report.status == "ok") compare(frame, background, report, tally);
  }
  return tally;
}

SceneOptions discs(const std::function<void(SceneOptions&)>& change) {
  SceneOptions options{
      .width_px = 1224, .height_px = 1024, .shapes = "discs", .objects = 75, .seed = 1001};
  change(options);
  return options;
}

void print_sizes(std::string_view name, const std::function<void(SceneOptions&)>& change) {
  const Tally tally = run(discs(change), 20);
  fmt::print("  {:28} {:5} objects, {:6.2f}% found, {:6.2f}% sized right, bias {:+.3f} px\n", name,
             tally.separate, 100.0 * tally.found / tally.separate,
             100.0 * tally.sized_right / tally.found, tally.error_px / tally.found);
}

void print_concentration(std::string_view name, int frames,
                         const std::function<void(SceneOptions&)>& change) {
  const Tally tally = run(discs(change), frames);
  fmt::print("  {:28} {:5.0f} objects, estimate over truth {:.4f}\n", name, tally.expected,
             tally.weights / tally.expected);
}

void print_crowds(const std::string& shapes, std::initializer_list<double> crowds,
                  const SceneCrops& crops = {}) {
  for (const double objects : crowds) {
    const Tally tally =
        run({.mono = true, .shapes = shapes, .objects = objects, .seed = 1001}, 10, crops);
    fmt::print("  {:5} {:22} found over truth {:.3f}, estimate over truth {:.3f}\n", objects,
               crops.empty() ? shapes : "real crops", tally.objects / tally.expected,
               tally.weights / tally.expected);
  }
}

SceneCrops crops_in(const Path& folder) {
  SceneCrops crops;
  for (const Path& file : list_files(folder)) {
    crops[file.parent_path().filename()].push_back(
        crop_opacity(cv::imread(file, cv::IMREAD_GRAYSCALE)));
  }
  return crops;
}

// How often a real organism is found as one object, not as none or several.
void print_real_crops(const SceneCrops& crops) {
  const Scene scene({.lighting = "rig", .objects = 60, .seed = 1001}, crops);
  Keyframes keyframes;
  for (const std::int64_t key : keyframe_positions(0, 100)) {
    keyframes.push_back(std::make_shared<Keyframe>(scene.render(key).image, cv::Rect()));
  }
  const Background background = make_background(keyframes, false);
  std::array<double, 3> by_pieces{};
  double organisms = 0;
  double objects = 0;
  double merged = 0;
  for (int index = 0; index < 25; ++index) {
    const SceneFrame frame = scene.render(index);
    const SegmentReport report = segment_frame(frame.image, background);
    for (const TrueSighting& truth : frame.truth) {
      if (truth.overlaps || background.usable.touches_border(truth.box)) continue;
      const auto pieces = std::ranges::count_if(report.objects, [&](const FoundObject& object) {
        return !(bounds(object.mask) & truth.box).empty();
      });
      ++by_pieces.at(std::min<std::size_t>(pieces, 2));
      ++organisms;
      objects += pieces;
      merged += std::ranges::any_of(report.objects, [&](const FoundObject& object) {
        const cv::Rect box = bounds(object.mask);
        return !(box & truth.box).empty() &&
               std::ranges::any_of(frame.truth, [&](const auto& other) {
                 return &other != &truth && 2 * (box & other.box).area() > other.box.area();
               });
      });
    }
  }
  fmt::print(
      "  {:.0f} organisms: {:.1f}% missed, {:.1f}% whole, {:.1f}% in pieces, {:.1f}% joined to "
      "another; {:.3f} objects each\n",
      organisms, 100 * by_pieces[0] / organisms, 100 * by_pieces[1] / organisms,
      100 * by_pieces[2] / organisms, 100 * merged / organisms, objects / organisms);
}

}  // namespace
}  // namespace fulmar

int main(int argc, char** argv) {
  using namespace fulmar;
  cv::setNumThreads(0);
  const auto wanted = [&](std::string_view part) { return argc < 2 || part == argv[1]; };
  if (wanted("blank")) {
    fmt::print("Objects in 100 blank frames with dirt and flicker (target 0)\n");
    for (const char* lighting : {"uneven", "rig"}) {
      const SceneOptions blank{
          .lighting = lighting, .flicker = 0.05, .noise = 5, .objects = 0, .seed = 1001};
      fmt::print("  {:28} {}\n", lighting, run(blank, 100).objects);
    }
  }
  if (wanted("sizes")) {
    fmt::print("Separate discs of 6-60 px (target: 99% found; diameter within 2% or 0.3 px)\n");
    print_sizes("sharp", [](auto& o) { o.blur_px = 0; });
    print_sizes("blur of 0.7 px", [](auto&) {});
    print_sizes("blur of 1.5 px", [](auto& o) { o.blur_px = 1.5; });
    print_sizes("blur of 2 px", [](auto& o) { o.blur_px = 2; });
    print_sizes("blur of 3 px, 12-60 px",
                [](auto& o) { o.blur_px = 3, o.min_size_px = 12, o.objects = 30; });
    print_sizes("slow: 0.5 px a frame", [](auto& o) { o.linger_frames = 60, o.speed_px = 0.5; });
    print_sizes("still for ten frames", [](auto& o) { o.linger_frames = 10, o.speed_px = 0; });
    print_sizes("faint: 15% contrast", [](auto& o) { o.opacity = 0.15; });
    print_sizes("noisy: sd 10, grey camera", [](auto& o) { o.noise = 10, o.mono = true; });
    print_sizes("dark field", [](auto& o) { o.dark_field = true; });
    print_sizes("the rig's lighting", [](auto& o) { o.lighting = "rig"; });
    print_sizes("ellipses", [](auto& o) { o.shapes = "ellipses"; });
  }
  if (const char* data = std::getenv("FULMAR_DATA"); wanted("real") && data != nullptr) {
    const Path folder = argc > 2 ? Path(argv[2]) : Path(data) / "ndsb/test";
    fmt::print("Real crops under the rig's lighting\n");
    if (std::filesystem::exists(folder)) {
      const SceneCrops crops = crops_in(folder);
      print_real_crops(crops);
      print_crowds("plankton", {60, 200, 500}, crops);
    } else {
      fmt::print("  skipped: no data\n");
    }
  }
  if (wanted("crowds")) {
    fmt::print("Objects at random in a frame of 2448 x 2048 px\n");
    print_crowds("discs", {500, 4000});
    print_crowds("plankton", {200, 500, 1000, 1500});
  }
  if (wanted("concentration")) {
    fmt::print("Concentration (target within 2%)\n");
    const auto large = [](SceneOptions& o) {
      o.width_px = 2448, o.height_px = 2048, o.mono = true;
      o.min_size_px = o.max_size_px = 200, o.objects = 0.5;
    };
    print_concentration("200 px discs", 2000, large);
    print_concentration("lingering ten frames", 200,
                        [](auto& o) { o.linger_frames = 10, o.objects = 20; });
  }
}
