#include "fulmar/formats/annotations/found_objects.h"

#include <algorithm>
#include <utility>

#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/coco_runs.h"
#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/name_finder.h"
#include "fulmar/formats/table_reader.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

TableReader open_table(const Path& file) {
  return TableReader(file,
                     {.expected = {"file", "id", "best_label", "label", "score", "x_px", "y_px"}});
}

// A column of remarks does not.
bool holds_a_number(const Path& file, std::size_t column) {
  for (TableReader table = open_table(file); table.next();) {
    if (table.number_if_any(column)) return true;
  }
  return false;
}

// The columns of a table of found objects.
class FoundTable {
 public:
  explicit FoundTable(const Path& file) : table_(open_table(file)) {
    for (std::size_t column = 0; column < table_.names().size(); ++column) {
      const std::string& name = table_.names()[column];
      const std::string key = column_key(name);
      if (key.ends_with("_x_px")) {
        const std::string point = name.substr(0, name.size() - std::size("_x_px") + 1);
        points_.push_back({point, column, table_.require({point + "_y_px"})});
      }
      const Value value{name, column, table_.find({name + "_low"}), table_.find({name + "_high"})};
      const bool is_plain = !label_ && !box_[0] && column != file_ && column != score_ &&
                            !key.empty() && !key.ends_with("_low") && !key.ends_with("_high");
      if (value.low || (is_plain && holds_a_number(file, column))) values_.push_back(value);
    }
  }

  std::optional<FoundObjects> read() {
    const bool has_boxes = std::ranges::all_of(box_, &Column::has_value);
    if (!has_boxes && points_.empty() && values_.empty()) return std::nullopt;
    FoundObjects found{.task = !values_.empty()   ? ImageTask::kRegress
                               : !points_.empty() ? ImageTask::kKeypoints
                               : mask_            ? ImageTask::kSegment
                                                  : ImageTask::kDetect};
    for (const Value& value : values_) found.value_names.push_back(value.name);
    while (table_.next()) {
      std::vector<Annotation>& objects = found.by_image[std::string(table_.text(file_))];
      // A row with only a name says that nothing was found.
      if (values_.empty() && has_boxes && !table_.number(box_[0])) continue;
      objects.push_back(object_in_row(has_boxes && values_.empty()));
      objects.back().class_index = found.class_named(std::string(table_.text(label_)));
    }
    for (AnnotationClass& one : found.classes) {
      for (const Point& point : points_) one.keypoint_names.push_back(point.name);
    }
    return found;
  }

 private:
  struct Point {
    std::string name;
    Column x;
    Column y;
  };
  struct Value {
    std::string name;
    Column value;
    Column low;
    Column high;
  };

  [[nodiscard]] Annotation object_in_row(bool has_box) const {
    Annotation object{.score = table_.number(score_), .extra = std::string(table_.text(mask_))};
    const auto number = [&](Column column) { return table_.number(column).value_or(NAN); };
    if (has_box) {
      object.box = {table_.required_number(box_[0]), table_.required_number(box_[1]),
                    table_.required_number(box_[2]), table_.required_number(box_[3])};
    }
    for (const Point& point : points_) {
      // A point that is not given is far off.
      object.keypoints.push_back(table_.number(point.x)
                                     ? Keypoint{number(point.x), table_.required_number(point.y), 2}
                                     : Keypoint{1e9, 1e9});
    }
    for (const Value& value : values_) {
      object.values.push_back({number(value.value), number(value.low), number(value.high)});
    }
    return object;
  }

  TableReader table_;
  Column file_ = table_.require({"file", "id", "filename", "path", "image"});
  Column label_ = table_.find({"best_label", "label", "prediction", "predicted", "class"});
  Column score_ = table_.find({"score", "probability", "confidence"});
  Column mask_ = table_.find({"mask"});
  std::array<Column, 4> box_ = {table_.find({"x_px"}), table_.find({"y_px"}),
                                table_.find({"width_px"}), table_.find({"height_px"})};
  std::vector<Point> points_;
  std::vector<Value> values_;
};

FoundObjects found_in_dataset(const Path& file) {
  const Dataset dataset(file);
  FoundObjects found;
  for_each_frame(dataset, [&](const FrameRecord& frame) {
    if (!found.by_image.try_emplace(frame.name).second) {
      throw FileError(file, "has two frames called {}", frame.name);
    }
    if (frame.width_px && frame.height_px)
      found.sizes[frame.name] = {*frame.width_px, *frame.height_px};
  });
  if (found.by_image.empty()) throw FileError(file, "has no frames whose objects could be scored");
  select_objects(dataset, {.include_left_out = true}, [&](const SelectedObject& stored) {
    if (!stored.frame_id || !stored.box || stored.status == "discarded") return;
    Annotation object = annotation_from(read_details(dataset, stored.id));
    object.extra.clear();
    object.box = *stored.box;
    object.score = stored.score;
    object.class_index = found.class_named(stored.label);
    if (!object.mask.empty() || !object.polygons.empty()) {
      found.task = std::max(found.task, ImageTask::kSegment);
    }
    if (!object.keypoints.empty()) found.task = ImageTask::kKeypoints;
    found.by_image[stored.frame_name].push_back(std::move(object));
  });
  return found;
}

// A COCO truth has ids of its own. Others number their classes in order, from 0 or from 1.
void name_classes(FoundObjects& found, const Path& file, const AnnotatedImage& image,
                  const std::vector<AnnotationClass>& classes) {
  std::map<std::string, std::string> names;
  if (!image.id.empty()) {
    names = coco_class_names(image.label_file);
  } else {
    const auto uses = [&](std::size_t id) {
      return std::ranges::count(found.classes, std::to_string(id), &AnnotationClass::name) > 0;
    };
    const bool has_numbers = std::ranges::any_of(found.classes, [](const AnnotationClass& one) {
      return parse_number(one.name).has_value();
    });
    const bool is_ordered = extension_of(image.label_file) == ".txt" || classes.size() == 1;
    if (has_numbers && (!is_ordered || uses(0) == uses(classes.size()))) {
      throw FileError(file,
                      "it is not clear which classes its category ids mean; give names in their "
                      "place, or a list of \"categories\" beside \"annotations\"");
    }
    for (std::size_t i = 0; i < classes.size(); ++i) {
      names[std::to_string(uses(0) ? i : i + 1)] = classes[i].name;
    }
  }
  for (AnnotationClass& one : found.classes) {
    if (names.contains(one.name)) one.name = names[one.name];
  }
}

void fit_to_image(std::vector<Annotation>& objects, std::optional<cv::Size> size,
                  const AnnotatedImage& image, const Path& file) try {
  if (size && size != image.size) {
    throw Error("it is for {} x {} px, and the labels for {} x {}", size->width, size->height,
                image.size.width, image.size.height);
  }
  for (Annotation& object : objects) {
    if (object.extra.empty()) continue;
    object.mask = from_run_lengths(unpack_run_lengths(std::exchange(object.extra, {})), image.size);
  }
} catch (const Error& error) {
  throw FileError(file, "{}: {}", image.name, error.what());
}

}  // namespace

std::size_t FoundObjects::class_named(const std::string& name) {
  const std::size_t index =
      std::ranges::find(classes, name, &AnnotationClass::name) - classes.begin();
  if (index == classes.size()) classes.push_back({name});
  return index;
}

std::optional<FoundObjects> read_found_objects(const Path& file) {
  if (is_dataset(file)) return found_in_dataset(file);
  if (extension_of(file) == ".json") return read_coco_results(file);
  return FoundTable(file).read();
}

std::vector<std::vector<Annotation>> place_found_objects(
    FoundObjects& found, const Path& file, const std::vector<AnnotatedImage>& images,
    const std::vector<AnnotationClass>& classes, const std::vector<std::size_t>& scored,
    Progress& progress) {
  if (found.classes_are_ids) name_classes(found, file, images[scored[0]], classes);
  const bool by_id = found.images_are_ids && !images[scored[0]].id.empty();
  std::unordered_map<std::string_view, std::size_t> ids;
  for (const std::size_t i : by_id ? scored : std::vector<std::size_t>()) {
    if (!ids.emplace(images[i].id, i).second) {
      throw FileError(file, "image id {} is in two splits; choose one with --split", images[i].id);
    }
  }
  if (by_id && scored.size() < images.size()) {
    progress.note(fmt::format("Image ids are taken to be those of {}",
                              images[scored[0]].label_file.string()));
  }
  std::optional<NameFinder> finder;
  const auto image_for = [&](const std::string& key) -> std::optional<std::size_t> {
    if (ids.contains(key)) return ids[key];
    if (by_id && parse_number(key)) return std::nullopt;
    for (std::size_t i = finder ? images.size() : 0; i < images.size(); ++i) {
      (finder ? *finder : finder.emplace()).add(i, images[i].name);
      finder->add(i, images[i].file);
    }
    const auto match = finder->find(key);
    if (match && match->rival) {
      throw FileError(file, "\"{}\" could be {} or {}; give more of its path", key,
                      images[match->image].file.string(), images[*match->rival].file.string());
    }
    return match ? std::optional(match->image) : std::nullopt;
  };

  std::vector<std::vector<Annotation>> placed(images.size());
  std::map<std::size_t, std::string_view> reached;
  std::vector<std::string_view> strays;
  for (auto& [key, objects] : found.by_image) {
    const std::optional<std::size_t> image = image_for(key);
    if (!image) {
      strays.push_back(key);
      continue;
    }
    if (!reached.emplace(*image, key).second) {
      throw FileError(file, "both {} and {} fit {}", reached[*image], key, images[*image].name);
    }
    fit_to_image(objects,
                 found.sizes.contains(key) ? std::optional(found.sizes[key]) : std::nullopt,
                 images[*image], file);
    placed[*image] = std::move(objects);
  }
  if (!found.by_image.empty() &&
      std::ranges::none_of(scored, [&](std::size_t i) { return reached.contains(i); })) {
    throw FileError(file, "names none of the images to score, such as {}", images[scored[0]].name);
  }
  if (!strays.empty()) {
    progress.warn(fmt::format("{}: passed over {} images that have no labels, such as {}",
                              file.string(), strays.size(), strays[0]));
  }
  return placed;
}

}  // namespace fulmar
