#include <opencv2/core.hpp>
#include <span>

#include "fulmar/core/table.h"
#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/output_files.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

struct Stroke {
  Mask mask;
  int value = 0;
};

// The largest first, so that a small object in front of a large one is not lost.
cv::Mat paint(std::vector<Stroke> strokes, cv::Size size, Losses& losses) {
  std::ranges::stable_sort(strokes, std::greater(),
                           [](const Stroke& each) { return area(each.mask); });
  cv::Mat1w values = cv::Mat1w::zeros(size);
  int highest = 0;
  for (const auto& [mask, value] : strokes) {
    if (value > UINT16_MAX) throw Error("a mask cannot hold more than {} values", UINT16_MAX);
    highest = std::max(highest, value);
    for (const PixelRun& run : mask) {
      const cv::Rect inside =
          cv::Rect(run.begin, run.y, run.end - run.begin, 1) & cv::Rect({}, size);
      if (inside.empty()) continue;
      const std::span pixels(&values(inside.tl()), inside.width);
      const auto taken = std::ssize(pixels) - std::ranges::count(pixels, 0);
      if (taken > 0) losses["pixels where objects overlap"] += taken;
      std::ranges::fill(pixels, value);
    }
  }
  cv::Mat narrowest;
  values.convertTo(narrowest, highest <= UINT8_MAX ? CV_8U : CV_16U);
  return narrowest;
}

}  // namespace

Losses write_label_masks(const AnnotationFeed& feed, const Path& folder, std::string_view values) {
  const bool numbered = values != "binary" && values != "classes";
  Losses losses;
  std::optional<OutputFile> legend;
  if (values != "binary") legend.emplace(folder / (numbered ? "objects.csv" : "classes.txt"));
  if (numbered) CsvWriter(legend->stream()).columns({"mask", "value", "label"});
  if (values == "classes") {
    legend->stream() << "background\n";
    for (const AnnotationClass& each : feed.classes) CsvWriter(legend->stream()).row({each.name});
  }
  bool any_outline = false;
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& save_image) {
    save_image(folder / "images" / image.split / image.name);
    if (image.label_file.empty()) return;
    const Path file = (Path("masks") / image.split / image.name).replace_extension(".png");
    std::vector<Stroke> strokes;
    for (const Annotation& object : image.objects) {
      Mask mask = pixels_of(object, image.size);
      if (mask.empty()) {
        ++losses["objects that have only a box"];
        continue;
      }
      any_outline = true;
      count_losses(object, {.outlines = true}, losses);
      if (!object.polygons.empty()) ++losses["polygons, which become pixels"];
      const std::size_t value = numbered              ? strokes.size() + 1
                                : values == "classes" ? object.class_index + 1
                                                      : 255;
      strokes.push_back({std::move(mask), static_cast<int>(value)});
      if (numbered) {
        CsvWriter(legend->stream())
            .row({file.string(), value, feed.classes[object.class_index].name});
      }
    }
    write_file(with_folders(folder / file),
               encode_png(paint(std::move(strokes), image.size, losses)));
  });
  if (!any_outline) throw Error("no object has an outline, so there are no masks to write");
  if (legend) legend->close();
  return losses;
}

}  // namespace fulmar
