#include <fmt/ranges.h>

#include "fulmar/core/table.h"
#include "fulmar/formats/annotations/coco_runs.h"
#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {
namespace {

// The members of a JSON object, each with a comma in front.
std::string members_of(std::string_view object) {
  return object.size() <= 2 ? "" : fmt::format(",{}", object.substr(1, object.size() - 2));
}

std::string segmentation_of(const Annotation& object, cv::Size image) {
  if (!object.mask.empty()) {
    return fmt::format(R"({{"size":[{},{}],"counts":{}}})", image.height, image.width,
                       Cell(pack_run_lengths(to_run_lengths(object.mask, image))).json());
  }
  std::vector<std::vector<double>> rings;
  for (const Polygon& ring : object.polygons) {
    std::vector<double>& numbers = rings.emplace_back();
    for (const cv::Point2d& point : ring) {
      numbers.insert(numbers.end(), {rounded(point.x), rounded(point.y)});
    }
  }
  return fmt::format("{}", rings);
}

std::string fields_of(const Annotation& object, std::size_t keypoint_count, cv::Size image) {
  const Box& box = object.box;
  const auto pixels = static_cast<double>(area(pixels_of(object, image)));
  std::string fields = fmt::format(
      R"("category_id":{},"bbox":[{},{},{},{}],"area":{},"iscrowd":{:d},"segmentation":{})",
      object.class_index + 1, rounded(box.x), rounded(box.y), rounded(box.width),
      rounded(box.height), pixels > 0 ? pixels : rounded(box.width * box.height), object.crowd,
      segmentation_of(object, image));
  if (keypoint_count > 0) {
    std::vector<double> numbers;
    int labelled = 0;
    for (const Keypoint& point : object.keypoints) {
      numbers.insert(numbers.end(), {rounded(point.x), rounded(point.y), 1.0 * point.visibility});
      labelled += point.visibility > 0 ? 1 : 0;
    }
    numbers.resize(3 * keypoint_count);
    fields += fmt::format(R"(,"keypoints":{},"num_keypoints":{})", numbers, labelled);
  }
  if (object.score) fields += R"(,"score":)" + Cell(object.score).json();
  if (object.difficult) fields += R"(,"difficult":1)";
  return fields + members_of(object.extra);
}

std::string categories_of(const std::vector<AnnotationClass>& classes) {
  std::vector<std::string> entries;
  for (const AnnotationClass& each : classes) {
    std::string entry = fmt::format(R"({{"id":{},"name":{},"supercategory":{})", entries.size() + 1,
                                    Cell(each.name).json(), Cell(each.parent).json());
    if (!each.keypoint_names.empty()) {
      std::vector<std::string> names;
      names.reserve(each.keypoint_names.size());
      for (const std::string& name : each.keypoint_names) names.push_back(Cell(name).json());
      auto skeleton = each.skeleton;
      for (auto& [from, to] : skeleton) ++from, ++to;
      entry += fmt::format(R"(,"keypoints":[{}],"skeleton":{})", fmt::join(names, ","), skeleton);
    }
    entries.push_back(entry + '}');
  }
  return fmt::format("{}", fmt::join(entries, ",\n"));
}

// The annotations stream out as they come. The far shorter list of images follows them.
class CocoFile {
 public:
  CocoFile(const Path& file, const std::vector<AnnotationClass>& classes)
      : file_(file), classes_(classes) {
    file_.stream() << R"({"info":{"description":"Written by fulmar"},"licenses":[],)"
                   << "\n\"categories\":[\n"
                   << categories_of(classes) << "],\n\"annotations\":[";
  }

  // Ids start at 1: to COCO's own evaluation, id 0 means "unmatched".
  void add(const AnnotatedImage& image) {
    ++image_count_;
    images_ += fmt::format(R"({}{{"id":{},"file_name":{},"width":{},"height":{}{}}})",
                           image_count_ > 1 ? ",\n" : "\n", image_count_, Cell(image.name).json(),
                           image.size.width, image.size.height, members_of(image.extra));
    for (const Annotation& object : image.objects) {
      ++object_count_;
      file_.stream() << fmt::format(
          R"({}{{"id":{},"image_id":{},{}}})", object_count_ > 1 ? ",\n" : "\n", object_count_,
          image_count_,
          fields_of(object, classes_[object.class_index].keypoint_names.size(), image.size));
    }
  }

  void close() {
    file_.stream() << "],\n\"images\":[" << images_ << "]}\n";
    file_.close();
  }

 private:
  OutputFile file_;
  const std::vector<AnnotationClass>& classes_;
  std::string images_;
  std::int64_t image_count_ = 0;
  std::int64_t object_count_ = 0;
};

}  // namespace

Losses write_coco(const AnnotationFeed& feed, const Path& out) {
  const bool one_file = extension_of(out) == ".json";
  Losses losses;
  std::map<Path, CocoFile> files;
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& save_image) {
    Path file = out;
    if (!one_file) {
      file /= image.split.empty() ? "annotations.json" : "annotations/" + image.split + ".json";
      save_image(out / "images" / image.split / image.name);
    } else if (!image.split.empty()) {
      ++losses["images' splits"];
    }
    files.try_emplace(file, file, feed.classes).first->second.add(image);
  });
  for (auto& [path, file] : files) file.close();
  return losses;
}

}  // namespace fulmar
