// An archive as EcoTaxa's importer wants it: images, and a table whose name starts with "ecotaxa".

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/formats/exports/calendar_time.h"
#include "fulmar/formats/exports/export.h"
#include "fulmar/formats/exports/kept_columns.h"
#include "fulmar/formats/output_files.h"
#include "fulmar/formats/zip_writer.h"

namespace fulmar {
namespace {

constexpr std::size_t kLongestText = 250;

struct Row {
  const ExportedObject& object;
  const SelectedObject& record;
  const SampleRecord& sample;
  Shape shape;
  Box box;
  std::string image_name;
  std::optional<double> volume_l;

  [[nodiscard]] bool has_label() const { return record.taxon_id.has_value(); }
};

enum class Kind {
  kFixed,        // One of EcoTaxa's own fields, which does not count against a project's limits.
  kFact,         // The dataset's value is the one to trust, whatever the import said.
  kMeasurement,  // If the object came with a column of this name, that keeps its meaning and value.
};

struct OwnColumn {
  std::string_view name;
  bool is_number;
  Kind kind;
  Cell (*value)(const Row&);
};

// Of 2020-04-23T09:23:32Z, the digits in some part. EcoTaxa misreads a time of fewer than six.
Cell digits_of(std::optional<UnixTime> time, std::size_t start, std::size_t length) {
  if (!calendar_time(time)) return {};
  std::string text = format_time(*time).substr(start, length);
  std::erase_if(text, [](char letter) { return letter == '-' || letter == ':'; });
  return text;
}

// A net's objects come from anywhere in its range of depths.
Cell depth_of(const Row& row, std::optional<double> end_of_range) {
  const bool is_own = row.record.where.depth_m != whereabouts_of(row.sample).depth_m;
  return is_own || !end_of_range ? row.record.where.depth_m : end_of_range;
}

std::optional<double> times(std::optional<double> value, double factor) {
  return value ? std::optional(*value * factor) : std::nullopt;
}

#define FULMAR_CELL(expression) [](const Row& row) { return Cell(expression); }
const std::vector<OwnColumn> kOwnColumns{
    {"img_file_name", false, Kind::kFixed, FULMAR_CELL(row.image_name)},
    {"img_rank", true, Kind::kFixed, [](const Row&) { return Cell(0); }},
    {"object_id", false, Kind::kFixed, FULMAR_CELL(row.record.name)},
    {"object_lat", true, Kind::kFixed, FULMAR_CELL(row.record.where.latitude)},
    {"object_lon", true, Kind::kFixed,
     FULMAR_CELL(std::remainder(row.record.where.longitude.value_or(NAN), 360))},
    {"object_date", false, Kind::kFixed, FULMAR_CELL(digits_of(row.record.where.time, 0, 10))},
    {"object_time", false, Kind::kFixed, FULMAR_CELL(digits_of(row.record.where.time, 11, 8))},
    {"object_depth_min", true, Kind::kFixed, FULMAR_CELL(depth_of(row, row.sample.depth_from_m))},
    {"object_depth_max", true, Kind::kFixed, FULMAR_CELL(depth_of(row, row.sample.depth_to_m))},
    {"object_annotation_category", false, Kind::kFixed,
     FULMAR_CELL(row.has_label() ? row.object.label : "")},
    {"object_annotation_status", false, Kind::kFixed,
     FULMAR_CELL(row.has_label() ? row.record.status : "")},
    {"object_annotation_person_name", false, Kind::kFixed, FULMAR_CELL(row.record.person)},
    {"object_annotation_date", false, Kind::kFixed,
     FULMAR_CELL(digits_of(row.record.labelled_at, 0, 10))},
    {"object_annotation_time", false, Kind::kFixed,
     FULMAR_CELL(digits_of(row.record.labelled_at, 11, 8))},
    {"object_score", true, Kind::kFact, FULMAR_CELL(row.record.score)},
    {"object_frame", false, Kind::kMeasurement, FULMAR_CELL(row.record.frame_name)},
    {"object_area", true, Kind::kMeasurement, FULMAR_CELL(row.shape.area_px)},
    {"object_esd", true, Kind::kMeasurement, FULMAR_CELL(row.shape.esd_px())},
    {"object_major", true, Kind::kMeasurement, FULMAR_CELL(row.shape.major_px)},
    {"object_minor", true, Kind::kMeasurement, FULMAR_CELL(row.shape.minor_px)},
    {"object_bx", true, Kind::kMeasurement, FULMAR_CELL(row.box.x)},
    {"object_by", true, Kind::kMeasurement, FULMAR_CELL(row.box.y)},
    {"object_width", true, Kind::kMeasurement, FULMAR_CELL(row.box.width)},
    {"object_height", true, Kind::kMeasurement, FULMAR_CELL(row.box.height)},
    {"object_esd_um", true, Kind::kFact, FULMAR_CELL(row.record.esd_um())},
    {"object_weight", true, Kind::kFact, FULMAR_CELL(row.record.weight* row.record.frame_weight)},
    {"sample_id", false, Kind::kFixed,
     FULMAR_CELL(row.sample.haul.empty() ? row.sample.name : row.sample.haul)},
    {"sample_tot_vol", true, Kind::kFact, FULMAR_CELL(times(row.volume_l, 1e-3))},
    {"acq_id", false, Kind::kFixed, FULMAR_CELL(row.sample.name)},
    {"acq_instrument", false, Kind::kFixed, FULMAR_CELL(row.sample.instrument)},
    {"acq_sub_part", true, Kind::kFact,
     FULMAR_CELL(1 / row.sample.subsample_fraction.value_or(NAN))},
    {"process_id", false, Kind::kFixed, FULMAR_CELL(row.sample.name)},
    {"process_software", false, Kind::kFact,
     [](const Row&) { return Cell(fmt::format("fulmar {}", version())); }},
    {"process_particle_pixel_size_mm", true, Kind::kFact,
     FULMAR_CELL(times(row.sample.pixel_size_um, 1e-3))}};
#undef FULMAR_CELL

struct TableColumn {
  std::string name;
  bool is_number = false;
  const OwnColumn* own = nullptr;
  KeptColumns* kept = nullptr;
  std::size_t kept_index = 0;
};

// The free columns that a project may have.
class Allowance {
 public:
  bool take(const std::string& name, bool is_number) {
    const std::string prefix = name.substr(0, name.find('_'));
    return left_[prefix == "object" && !is_number ? "text" : prefix]-- > 0;
  }

 private:
  std::map<std::string, int> left_{
      {"object", 500}, {"text", 20}, {"sample", 60}, {"acq", 30}, {"process", 30}};
};

std::string prefixed(const std::string& name, std::initializer_list<std::string_view> prefixes) {
  const std::string lower = to_lower(name);
  const bool has_one =
      std::ranges::any_of(prefixes, [&](auto each) { return lower.starts_with(each); });
  return has_one ? lower : std::string(*prefixes.begin()) + lower;
}

std::vector<TableColumn> choose_columns(Export& run, KeptColumns& of_objects,
                                        KeptColumns& of_samples) {
  std::vector<TableColumn> columns;
  Allowance allowance;
  for (const OwnColumn& own : kOwnColumns) {
    if (!run.options.images && own.name.starts_with("img_")) continue;
    columns.push_back({std::string(own.name), own.is_number, &own});
    if (own.kind != Kind::kFixed) allowance.take(columns.back().name, own.is_number);
  }
  std::vector<std::string> left_out;
  for (KeptColumns* kept : {&of_objects, &of_samples}) {
    for (std::size_t index = 0; index < kept->columns().size(); ++index) {
      const KeptColumns::Column& source = kept->columns()[index];
      const std::string name = kept == &of_objects
                                   ? prefixed(source.name, {"object_"})
                                   : prefixed(source.name, {"sample_", "acq_", "process_"});
      auto column = std::ranges::find(columns, name, &TableColumn::name);
      if (name.starts_with("object_annotation_") ||
          (column != columns.end() &&
           (column->kept != nullptr || column->own->kind != Kind::kMeasurement ||
            column->is_number != source.is_number))) {
        continue;
      }
      if (source.longest_text > kLongestText ||
          (column == columns.end() && !allowance.take(name, source.is_number))) {
        left_out.push_back(name);
        continue;
      }
      if (column == columns.end()) column = columns.insert(column, {name, source.is_number});
      column->kept = kept;
      column->kept_index = index;
    }
  }
  if (!left_out.empty()) {
    run.progress.warn(
        fmt::format("EcoTaxa limits the number of columns and the length of text, so {} columns "
                    "are left out: {:.300}",
                    left_out.size(), fmt::to_string(fmt::join(left_out, ", "))));
  }
  return columns;
}

// Where the frames carry the volume, it is that of the frames that count.
std::map<std::pair<const Dataset*, RowId>, double> volumes_of_frames(const Survey& survey) {
  std::map<std::pair<const Dataset*, RowId>, double> volumes;
  for (const Parcel& parcel : survey.parcels()) {
    const SurveySample& sample = survey.samples()[parcel.sample];
    if (parcel.left_out.empty() && parcel.volume_l > 0) {
      volumes[{sample.dataset, sample.record.id}] += parcel.volume_l * parcel.weight;
    }
  }
  return volumes;
}

}  // namespace

void export_ecotaxa(Export& run) {
  KeptColumns of_objects(run.survey.datasets(), KeptColumns::Of::kObjects);
  KeptColumns of_samples(run.survey.datasets(), KeptColumns::Of::kSamples);
  const std::vector<TableColumn> columns = choose_columns(run, of_objects, of_samples);
  const auto volumes = volumes_of_frames(run.survey);
  const Path& table_file = run.scratch("tsv");
  OutputFile file(table_file);
  file.stream() << "\xef\xbb\xbf";  // Without this mark EcoTaxa reads Latin-1.
  CsvWriter table(file.stream(), '\t');
  std::vector<Cell> cells;
  std::vector<Cell> types;
  for (const TableColumn& column : columns) {
    cells.emplace_back(column.name);
    types.emplace_back(column.is_number ? "[f]" : "[t]");
  }
  table.row(cells);
  table.row(types);
  ZipWriter zip(run.out());
  std::unordered_set<std::size_t> id_hashes;  // Within one dataset ids differ anyway.
  std::int64_t count = 0;
  run.count("objects", 0);
  run.for_each_object([&](const ExportedObject& object) {
    const SelectedObject& record = object.record;
    Row row{object, record, *record.sample, record.shape.value_or(Shape{NAN, NAN, NAN, NAN, NAN}),
            record.box.value_or(Box{NAN, NAN, NAN, NAN})};
    row.volume_l = row.sample.volume_l;
    if (const auto sum = volumes.find({&object.dataset, row.sample.id});
        !row.volume_l && sum != volumes.end()) {
      row.volume_l = sum->second;
    }
    if (run.survey.datasets().size() > 1 &&
        !id_hashes.insert(std::hash<std::string>()(record.name)).second) {
      throw FileError(object.dataset.file(),
                      "object {} is in an earlier dataset too, and EcoTaxa needs each id once",
                      record.name);
    }
    if (run.options.images) {
      const auto crop = run.crop_of(object, /*needs_8_bits=*/true);
      if (!crop) return run.count("objects_without_image");
      row.image_name = fmt::format("images/{}/{}{}", count / 10'000, count + 1, crop->extension);
      zip.add_bytes(row.image_name, crop->bytes);
    }
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const TableColumn& column = columns[index];
      Cell& cell = cells[index] = Cell();
      if (column.kept != nullptr) {
        const RowId id = column.kept == &of_objects ? record.id : record.sample_id;
        cell = column.kept->cells_of(object.dataset, id)[column.kept_index];
      }
      if (column.own == nullptr || !std::holds_alternative<std::monostate>(cell.value)) continue;
      cell = column.own->value(row);
      if (!column.is_number && cell.text().size() > kLongestText) {
        throw FileError(object.dataset.file(),
                        "the {} of object {} is longer than EcoTaxa's {} characters", column.name,
                        record.name, kLongestText);
      }
    }
    table.row(cells);
    ++count;
  });
  run.count("objects", count);
  if (count == 0 && run.counted("objects_without_image") > 0) {
    throw Error(
        "the objects have no images, which EcoTaxa needs for new objects; --no-images writes "
        "the table alone, to update objects that it has");
  }
  file.close();
  // EcoTaxa can skip tables whose name it has seen, so each archive's has its own.
  std::string name = run.options.out.stem();
  for (char& letter : name)
    letter = std::isalnum(static_cast<unsigned char>(letter)) ? letter : '_';
  zip.add_file(fmt::format("ecotaxa_{}.tsv", name), table_file);
  zip.close();
}

}  // namespace fulmar
