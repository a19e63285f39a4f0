#include <functional>

#include "fulmar/core/table.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/readers.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {
namespace {

bool is_deeplabcut(const Path& file) {
  if (file.filename().native().starts_with("CollectedData")) return true;
  const std::string start = to_lower(first_bytes(file));
  return std::ranges::all_of(std::array{"scorer", "bodyparts", "coords"}, [&](const char* word) {
    return start.find(word) != std::string::npos;
  });
}

struct PointColumns {
  std::size_t point = 0;  // Its place among the class's keypoints.
  Column x;
  Column y;
};

struct Individual {
  std::string name;
  std::size_t class_index = 0;
  std::map<std::string, PointColumns> parts;
};

struct Layout {
  std::size_t path_columns = 0;  // One, or in newer files three.
  std::vector<Individual> individuals;
};

// The header rows are scorer, individuals (only with several animals), bodyparts and coords.
Layout read_header(TableReader& table, AnnotationSetBuilder& builder) {
  std::map<std::string, std::vector<std::string>> rows;
  while (!rows.contains("coords")) {
    if (!table.next()) throw FileError(table.file(), "has no header row that starts with coords");
    std::vector<std::string>& cells = rows[to_lower(table.text(0))];
    for (std::size_t column = 0; column < table.width(); ++column) {
      cells.emplace_back(table.text(column));
    }
  }
  const std::size_t width = rows["coords"].size();
  rows["individuals"].resize(width);
  rows["bodyparts"].resize(width);
  Layout layout;
  for (std::size_t column = 1; column < width; ++column) {
    const std::string axis = to_lower(rows["coords"][column]);
    if (axis == "likelihood") {
      throw table.error("these are a model's points by frame number, not labels of image files");
    }
    if (axis != "x" && axis != "y") continue;
    if (layout.path_columns == 0) layout.path_columns = column;
    const std::string& name = rows["individuals"][column];
    const std::string& part = rows["bodyparts"][column];
    if (part.empty()) throw table.error("column {} has no body part above it", column + 1);
    auto individual = std::ranges::find(layout.individuals, name, &Individual::name);
    if (individual == layout.individuals.end()) {
      // DeepLabCut files points that belong to no animal under "single".
      const std::size_t class_index =
          builder.class_named(name == "single" ? "landmarks" : "animal");
      individual = layout.individuals.insert(individual, {name, class_index});
    }
    auto& names = builder.class_at(individual->class_index).keypoint_names;
    PointColumns& columns = individual->parts[part];
    columns.point = std::ranges::find(names, part) - names.begin();
    if (columns.point == names.size()) names.push_back(part);
    Column& slot = axis == "x" ? columns.x : columns.y;
    if (slot) throw table.error("{} has two {} columns", part, axis);
    slot = column;
  }
  if (layout.individuals.empty()) throw table.error("there are no x and y columns");
  return layout;
}

void read_individual(const TableReader& table, const Individual& individual, std::size_t image,
                     AnnotationSetBuilder& builder) {
  const FilePlace place{table.file(), table.line()};
  Annotation object{.class_index = individual.class_index};
  for (const auto& [part, columns] : individual.parts) {
    const auto x = table.number(columns.x);
    const auto y = table.number(columns.y);
    if (x && y) {
      object.keypoints.resize(builder.class_at(object.class_index).keypoint_names.size());
      object.keypoints[columns.point] = {*x, *y, 2};
    } else if (x || y) {
      builder.problem("unreadable_labels", place, "{} has only one coordinate; it is left out",
                      part);
    }
  }
  if (object.keypoints.empty()) return;
  if (!individual.name.empty()) {
    object.extra = fmt::format("{{\"individual\":{}}}", Cell(individual.name).json());
  }
  builder.add_object(image, std::move(object), place);
}

}  // namespace

bool holds_deeplabcut(const AnnotationSource& source) {
  return std::ranges::any_of(source.offered({".csv"}), is_deeplabcut);
}

void read_deeplabcut(const AnnotationSource& source, AnnotationSetBuilder& builder) {
  std::vector<Path> files = source.offered({".csv"});
  std::erase_if(files, std::not_fn(is_deeplabcut));
  // A project also holds copies of its labels, and a model's output.
  const auto is_collected = [](const Path& file) {
    return file.filename().native().starts_with("CollectedData") &&
           file.parent_path().parent_path().filename() == "labeled-data";
  };
  if (std::ranges::any_of(files, is_collected)) std::erase_if(files, std::not_fn(is_collected));
  // Every header first, as a later file may add body parts.
  const auto open = [](const Path& file) { return TableReader(file, {.has_header = false}); };
  for (const Path& file : files) {
    TableReader table = open(file);
    read_header(table, builder);
  }
  std::set<std::size_t> images_read;
  for (const Path& file : files) {
    TableReader table = open(file);
    const Layout layout = read_header(table, builder);
    while (table.next()) {
      const FilePlace place{file, table.line()};
      Path name;
      for (std::size_t column = 0; column < layout.path_columns; ++column) {
        if (!table.text(column).empty()) name /= portable_path(table.text(column));
      }
      const auto image = builder.add_image(
          {.name = name, .file = source.find_image(name.native(), file), .label_file = file},
          place);
      if (!image) continue;
      if (!images_read.insert(*image).second) {
        builder.problem("images_labelled_twice", place, "{} has its labels already", name.string());
        continue;
      }
      for (const Individual& individual : layout.individuals) {
        read_individual(table, individual, *image, builder);
      }
    }
  }
}

}  // namespace fulmar
