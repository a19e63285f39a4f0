#include <cmath>

#include "fulmar/core/digits.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/readers.h"
#include "fulmar/formats/annotations/yolo_description.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {
namespace {

namespace fs = std::filesystem;

// The last folder called images becomes labels. Without one, labels lie beside their images.
Path label_file_of(const Path& image) {
  Path below = Path(image.filename()).replace_extension(".txt");
  Path beside = image.parent_path() / below;
  for (Path folder = image.parent_path(); folder.has_filename(); folder = folder.parent_path()) {
    if (to_lower(folder.filename().native()) == "images") {
      for (const char* labels : {"labels", "Labels"}) {
        if (Path file = folder.parent_path() / labels / below; fs::exists(file)) return file;
      }
      break;
    }
    below = folder.filename() / below;
  }
  return fs::exists(beside) ? beside : Path();
}

bool is_label_file(const Path& file) {
  if (extension_of(file) != ".txt") return false;
  const std::string start = first_bytes(file);
  const std::string_view line = std::string_view(start).substr(0, start.find('\n'));
  return std::ranges::count(line, ' ') >= 4 &&
         line.find_first_not_of("0123456789.,-e \t\r\xef\xbb\xbf") == std::string_view::npos;
}

// Paths in data.yaml are mostly those of another computer, or start one folder too high. So leading
// folders are dropped until what is left exists.
Path locate(const Path& path, const Path& base, const Path& folder) {
  if (fs::exists(folder / base / path) && (base / path).is_absolute()) return base / path;
  const Path whole = (base / path).relative_path();
  for (auto first = whole.begin(); first != whole.end(); ++first) {
    Path candidate = folder;
    for (auto part = first; part != whole.end(); ++part) candidate /= *part;
    if (*first != ".." && fs::exists(candidate)) return candidate.lexically_normal();
    // Below a split's own folder the name no longer says which split is meant.
    if (!split_in_name(first->native()).empty() && std::next(first) != whole.end() &&
        std::distance(first, whole.end()) <= 2) {
      break;
    }
  }
  return fs::exists(folder / base / path) ? (folder / base / path).lexically_normal() : Path();
}

class YoloSet {
 public:
  YoloSet(const AnnotationSource& source, AnnotationSetBuilder& builder)
      : source_(source), builder_(builder), description_(describe_yolo(source)) {}

  void read() {
    for (const auto& [id, name] : description_.names) declare_class(id, name);
    if (description_.names.empty()) {
      builder_.progress().warn(
          "there is no data.yaml or classes.txt, so classes are named by number");
    }
    const Path folder = description_.file.parent_path();
    const bool whole_set = folder.native().starts_with(source_.root().native());
    for (const auto& [split, place] : description_.splits) {
      if (whole_set) read_split(split, place);
    }
    if (!found_split_) {
      for (const Path& image : source_.images()) {
        if (!label_file_of(image).empty()) read_image(image, "");
      }
      builder_.add_unlabelled_images();
    }
    name_labels_without_images();
  }

 private:
  void declare_class(std::int64_t id, const std::string& name) {
    classes_[id] = builder_.class_named(name.empty() ? std::to_string(id) : name);
    AnnotationClass& declared = builder_.class_at(classes_[id]);
    const std::size_t count = description_.keypoint_count;
    declared.keypoint_names = description_.keypoint_names[id];
    if (declared.keypoint_names.size() != count)
      declared.keypoint_names = numbered_keypoints(count);
    const auto& mirrored = description_.mirrored_keypoints;
    if (mirrored.size() == count && std::ranges::all_of(mirrored, [&](int point) {
          return std::cmp_less(point, count) && point >= 0;
        })) {
      declared.mirrored_keypoints = mirrored;
    }
  }

  void read_split(const std::string& split, const std::string& place) {
    const Path folder = description_.file.parent_path();
    const Path found = locate(portable_path(place), portable_path(description_.base), folder);
    if (found.empty()) {
      return builder_.problem("missing_splits", {description_.file}, "{} is {}, which is not there",
                              split, place);
    }
    found_split_ = true;
    if (fs::is_directory(found)) {
      for (const Path& file : list_files(found)) {
        if (is_image_file(file)) read_image(file, split);
      }
      return;
    }
    for (const std::string& line : read_lines(found)) {
      if (const Path image = source_.find_image(line, found); !image.empty()) {
        read_image(image, split);
      } else {
        builder_.problem("missing_images", {found}, "no one image fits the name {}", line);
      }
    }
  }

  void read_image(const Path& file, const std::string& split) {
    const Path label_file = label_file_of(file);
    const auto index = builder_.add_image({.split = split, .file = file, .label_file = label_file},
                                          {description_.file});
    used_label_files_.insert(label_file);
    if (!index || !images_read_.insert(*index).second) return;
    if (label_file.empty()) {
      return builder_.problem("images_without_labels", {file},
                              "has no label file; it is kept without objects");
    }
    TableReader table(label_file, {.has_header = false, .separator = ' '});
    while (table.next()) {
      const FilePlace place{label_file, table.line()};
      try {
        read_line(table, *index, place);
      } catch (const Error& error) {
        builder_.problem("unreadable_labels", place, "{}; the line is left out", error.what());
      }
    }
  }

  void read_line(const TableReader& table, std::size_t image, const FilePlace& place) {
    std::vector<double> numbers;
    for (std::size_t column = 0; column < table.width(); ++column) {
      const auto number = parse_decimal(table.text(column));  // No value reaches a thousand.
      if (!number) throw Error("\"{}\" is not a number", table.text(column).substr(0, 40));
      numbers.push_back(*number);
    }
    Annotation object = object_of(numbers, builder_.image(image).size);
    const auto id = static_cast<std::int64_t>(std::clamp(numbers[0], -1.0, 1e15));
    if (description_.names.empty() && id >= 0) declare_class(id, "");
    if (!classes_.contains(id) || numbers[0] != static_cast<double>(id)) {
      return builder_.problem("unknown_classes", place,
                              "class {:g} is not among the {} of {}; its object is left out",
                              numbers[0], classes_.size(), description_.file.filename().string());
    }
    object.class_index = classes_[id];
    builder_.add_object(image, std::move(object), place);
  }

  // A model's output has one more number than a label, its score.
  [[nodiscard]] Annotation object_of(std::vector<double> numbers, cv::Size size) const {
    const std::size_t stride = description_.numbers_per_keypoint;
    const std::size_t box_line = 5 + description_.keypoint_count * stride;
    Annotation object;
    if (stride > 0 ? numbers.size() == box_line + 1
                   : numbers.size() >= 6 && numbers.size() % 2 == 0) {
      object.score = numbers.back();
      numbers.pop_back();
      if (object.score < 0 || object.score > 1)
        throw Error("its last number is no score from 0 to 1");
    }
    const auto point_at = [&](std::size_t at) {
      if (std::max(std::abs(numbers[at]), std::abs(numbers[at + 1])) >= 2) {
        throw Error("{:g}, {:g} is not a share of the image's width and height{}", numbers[at],
                    numbers[at + 1],
                    numbers.size() > box_line ? " (keypoints need kpt_shape)" : "");
      }
      return cv::Point2d(numbers[at] * size.width, numbers[at + 1] * size.height);
    };
    if (numbers.size() == 5 || numbers.size() == box_line) {
      const cv::Point2d centre = point_at(1);
      const cv::Point2d sides = point_at(3);
      object.box = {centre.x - sides.x / 2, centre.y - sides.y / 2, sides.x, sides.y};
      for (std::size_t at = 5; at < numbers.size(); at += stride) {
        const cv::Point2d point = point_at(at);
        const double mark = stride == 3 ? numbers[at + 2] : point.x > 0 || point.y > 0 ? 2 : 0;
        object.keypoints.push_back({point.x, point.y, mark <= 0 ? 0 : mark == 1 ? 1 : 2});
      }
    } else if (stride == 0 && numbers.size() >= 7) {
      Polygon& ring = object.polygons.emplace_back();
      for (std::size_t at = 1; at < numbers.size(); at += 2) ring.push_back(point_at(at));
    } else {
      throw Error("it has {} numbers where {} are expected", numbers.size(), box_line);
    }
    return object;
  }

  void name_labels_without_images() {
    std::set<Path> folders;
    for (const Path& file : used_label_files_) folders.insert(file.parent_path());
    for (const Path& folder : folders) {
      if (folder.empty()) continue;
      for (const Path& file : list_files(folder)) {
        if (file.parent_path() == folder && !used_label_files_.contains(file) &&
            is_label_file(file)) {
          builder_.problem("missing_images", {file}, "has no image; its labels are left out");
        }
      }
    }
  }

  const AnnotationSource& source_;
  AnnotationSetBuilder& builder_;
  YoloDescription description_;
  std::map<std::int64_t, std::size_t> classes_;
  std::set<std::size_t> images_read_;
  std::set<Path> used_label_files_;
  bool found_split_ = false;
};

}  // namespace

bool holds_yolo(const AnnotationSource& source) {
  if (std::ranges::any_of(source.offered({".yaml", ".yml"}), is_yolo_description)) return true;
  return !source.is_one_file() &&
         std::ranges::any_of(source.offered({".txt"}), [&](const Path& file) {
           return is_label_file(file) &&
                  !source.find_image(file.stem().native() + ".jpg", file).empty();
         });
}

void read_yolo(const AnnotationSource& source, AnnotationSetBuilder& builder) {
  YoloSet(source, builder).read();
}

}  // namespace fulmar
