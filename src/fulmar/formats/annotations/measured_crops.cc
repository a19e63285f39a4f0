#include "fulmar/formats/annotations/measured_crops.h"

#include <fmt/ranges.h>

#include <mutex>
#include <nlohmann/json.hpp>

#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/formats/labelled_crops.h"
#include "fulmar/formats/table_reader.h"
#include "fulmar/formats/workbook.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

using Numbers = std::map<std::string, double>;

Numbers numbers_in(std::string_view extra) {
  Numbers numbers;
  const auto fields = nlohmann::json::parse(extra, nullptr, false);
  if (!fields.is_object()) return numbers;
  for (const auto& [name, value] : fields.items()) {
    const auto number = value.is_number()   ? std::optional(value.get<double>())
                        : value.is_string() ? parse_number(value.get<std::string>())
                                            : std::nullopt;
    if (number) numbers[name] = *number;
  }
  return numbers;
}

// Gathers crops with all their numbers, and then keeps the numbers that are wanted.
class CropCollector {
 public:
  CropCollector(Path data, const AnnotatedDataOptions& options)
      : source_(std::move(data)), targets_(options.targets) {}

  [[nodiscard]] bool is_wanted(std::string_view name) const {
    return targets_.empty() || std::ranges::count(targets_, column_key(name), column_key) > 0;
  }

  // False if it has none of the wanted numbers.
  bool add(AnnotatedImage image, ImageOrigin origin, Numbers numbers) {
    for (const auto& [name, number] : numbers) offered_.insert(name);
    std::erase_if(numbers, [&](const auto& entry) { return !is_wanted(entry.first); });
    if (numbers.empty()) {
      ++without_numbers_;
      return false;
    }
    image.objects = {{.box = to_box({{}, image.size})}};
    data_.images.push_back(std::move(image));
    data_.origins.push_back(std::move(origin));
    numbers_.push_back(std::move(numbers));
    return true;
  }

  AnnotatedData finish(std::function<cv::Mat(const AnnotatedImage&)> read, Progress& progress) {
    data_.value_names = targets_.empty() ? varying_names(progress) : named_targets();
    for (std::size_t index = 0; index < numbers_.size(); ++index) {
      for (const std::string& name : data_.value_names) {
        const double value = numbers_[index].contains(name) ? numbers_[index].at(name) : NAN;
        data_.images[index].objects[0].values.push_back({value, value, value});
      }
    }
    if (without_numbers_ > 0) {
      progress.warn(fmt::format("left out {} crops that have no {}", without_numbers_,
                                fmt::join(data_.value_names, " or ")));
    }
    data_.classes = {{"object"}};
    data_.read = std::move(read);
    return std::move(data_);
  }

 private:
  [[nodiscard]] std::vector<std::string> named_targets() const {
    std::vector<std::string> names;
    for (const std::string& target : targets_) {
      const auto found = std::ranges::find(offered_, column_key(target), column_key);
      if (found == offered_.end()) {
        throw FileError(source_, "has no numbers called {}; it has {}", target, offered_);
      }
      names.push_back(*found);
    }
    return names;
  }

  std::vector<std::string> varying_names(Progress& progress) const {
    constexpr std::size_t kMostUnasked = 8;
    std::vector<std::string> names;
    for (const std::string& name : offered_) {
      const std::string key = column_key(name);
      if (key.empty() || key == "id" || key.ends_with("_id") || key == "index") continue;
      std::set<double> values;
      for (auto each = numbers_.begin(); each != numbers_.end() && values.size() < 2; ++each) {
        if (each->contains(name)) values.insert(each->at(name));
      }
      if (values.size() > 1) names.push_back(name);
    }
    if (names.empty()) {
      throw FileError(source_,
                      "holds no numbers to learn; give a table with a column `file` and a column "
                      "for each number, or objects with such fields");
    }
    if (names.size() > kMostUnasked) {
      throw FileError(source_, "holds many numbers; choose with --targets from {}", names);
    }
    progress.note(
        fmt::format("The numbers are {}; --targets picks others", fmt::join(names, ", ")));
    return names;
  }

  Path source_;
  std::vector<std::string> targets_;
  std::set<std::string> offered_;
  AnnotatedData data_;
  std::vector<Numbers> numbers_;
  std::size_t without_numbers_ = 0;
};

const std::vector<std::string_view> kFileColumns = {
    "file", "filename", "file_name", "image", "image_name", "img_file_name", "path", "crop"};

TableReader open_table(const Path& file) {
  return TableReader(table_in_file_or_workbook(file),
                     {.expected = {kFileColumns.begin(), kFileColumns.end()}});
}

std::vector<Path> tables_of_files(const AnnotationSource& source) {
  std::vector<Path> tables = source.offered({".csv", ".tsv", ".xlsx"});
  std::erase_if(tables, [&](const Path& file) {
    try {
      return !open_table(file).find(kFileColumns);
    } catch (const Error&) {
      if (source.is_one_file()) throw;
      return true;  // Some other table that lies in the folder.
    }
  });
  return tables;
}

}  // namespace

std::optional<AnnotatedData> crops_in_table(const Path& data, const AnnotatedDataOptions& options,
                                            Progress& progress) {
  const AnnotationSource source(data, options.annotations);
  const std::vector<Path> tables = tables_of_files(source);
  if (tables.empty()) return std::nullopt;
  CropCollector crops(data, options);
  std::vector<AnnotationProblem> problems;
  std::set<Path> named;
  for (const Path& file : tables) {
    TableReader table = open_table(file);
    const Column file_column = table.find(kFileColumns);
    const Column split = table.find({"split", "set"});
    const Column sample = table.find({"sample", "group", "individual"});
    while (table.next()) {
      progress.throw_if_cancelled();
      const auto complain = [&](const char* kind, std::string_view cause) {
        problems.push_back({kind, table.error("{}: {}", table.text(file_column), cause).what()});
      };
      AnnotatedImage image{.file = source.find_image(table.text(file_column), file),
                           .label_file = file};
      if (image.file.empty()) {
        complain("missing_images", "no one image fits the name; the row is left out");
        continue;
      }
      if (!named.insert(image.file).second) {
        complain("images_labelled_twice", "has an earlier row, which stands");
        continue;
      }
      try {
        const ImageHeader header = read_image_header(read_file(image.file));
        image.size = header.upright_size();
        image.orientation = header.orientation;
      } catch (const Error& error) {
        complain("unreadable_images", error.what());
        continue;
      }
      image.name = source.name_of(image.file);
      image.split = split ? split_in_name(table.text(split)) : source.split_of(image.file);
      if (image.split.empty()) image.split = split_in_name(file.stem().native());
      Numbers numbers;
      for (std::size_t column = 0; column < table.names().size(); ++column) {
        if (column == file_column || column == split || column == sample) continue;
        const std::string& name = table.names()[column];
        const bool asked_for = !options.targets.empty() && crops.is_wanted(name);
        if (const auto number = asked_for ? table.number(column) : table.number_if_any(column)) {
          numbers[column_key(name)] = *number;
        }
      }
      ImageOrigin origin = origin_in_name(image.name);
      if (sample) origin.sample = table.text(sample);
      crops.add(std::move(image), std::move(origin), std::move(numbers));
    }
  }
  for (const Path& file : source.images()) {
    if (named.contains(file) ||
        std::ranges::any_of(file.lexically_relative(source.root()), is_mask_folder))
      continue;
    problems.push_back({"images_without_labels", file.string() + ": is in no row; it is left out"});
  }
  warn_of_problems(problems, progress);
  return crops.finish(load_pixels, progress);
}

AnnotatedData crops_in_dataset(const Path& data, const AnnotatedDataOptions& options,
                               Progress& progress) {
  struct Stored {
    explicit Stored(const Path& file) : dataset(file) {}
    Dataset dataset;
    std::mutex mutex;
    std::map<std::string, RowId> ids;
  };
  const auto stored = std::make_shared<Stored>(data);
  CropCollector crops(data, options);
  select_objects(stored->dataset, {}, [&](const SelectedObject& object) {
    progress.throw_if_cancelled();
    const std::optional<Crop> crop = read_crop(stored->dataset, object.id);
    if (!crop) return;
    Numbers numbers = numbers_in(read_details(stored->dataset, object.id).extra);
    if (const auto& shape = object.shape; shape && !options.targets.empty()) {
      numbers.insert({{"area_px", shape->area_px},
                      {"esd_px", shape->esd_px()},
                      {"major_px", shape->major_px},
                      {"minor_px", shape->minor_px}});
      std::erase_if(numbers, [](const auto& entry) { return std::isnan(entry.second); });
    }
    ImageOrigin origin = stored_origin(*object.sample, object.where, object.source);
    origin.frame = object.frame_id.value_or(0);
    origin.individual = object.track.value_or(object.id);
    stored->ids[object.name] = object.id;
    crops.add({.name = object.name,
               .split = split_of(*object.sample),
               .label_file = data,
               .size = crop->pixels.size()},
              std::move(origin), std::move(numbers));
  });
  return crops.finish(
      [stored](const AnnotatedImage& image) {
        const std::scoped_lock lock(stored->mutex);
        return read_crop(stored->dataset, stored->ids.at(image.name))->pixels;
      },
      progress);
}

AnnotatedData crops_in_images(const Path& data, const AnnotatedData& whole,
                              const AnnotatedDataOptions& options, Progress& progress) {
  const auto pixels = std::make_shared<std::map<std::string, cv::Mat>>();
  CropCollector crops(data, options);
  for (std::size_t index = 0; const AnnotatedImage& image : whole.images) {
    ImageOrigin origin = whole.origins[index++];
    origin.frame = index;
    progress.throw_if_cancelled();
    cv::Mat picture;
    for (int number = 0; const Annotation& object : image.objects) {
      const Box& box = object.box;
      const cv::Rect window =
          widened(cv::Rect2d(box.x, box.y, box.width, box.height), kMeasuredCropMarginPx) &
          cv::Rect({}, image.size);
      const std::string name = fmt::format("{}#{}", image.name, ++number);
      if (!crops.add({.name = name,
                      .split = image.split,
                      .label_file = image.label_file,
                      .size = window.size()},
                     origin, numbers_in(object.extra))) {
        continue;
      }
      if (picture.empty()) picture = whole.read(image);
      (*pixels)[image.split + name] = picture(window).clone();
    }
  }
  return crops.finish(
      [pixels](const AnnotatedImage& image) { return pixels->at(image.split + image.name); },
      progress);
}

}  // namespace fulmar
