#include "fulmar/formats/exports/object_table.h"

#include <cmath>

#include "fulmar/core/module.h"
#include "fulmar/formats/exports/kept_columns.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {
namespace {

constexpr std::size_t kCellsInBatch = std::size_t{1} << 21;

// Names, types and values stand side by side: the first row declares the columns.
class Batch {
 public:
  void text(std::string_view name, std::string value) {
    next(name, ColumnType::kText, "").texts.push_back(std::move(value));
  }
  void number(std::string_view name, std::string_view unit, std::optional<double> value,
              ColumnType type = ColumnType::kNumber) {
    next(name, type, unit).numbers.push_back(value.value_or(NAN));
  }
  void end_row() {
    column_ = 0;
    ++rows_;
  }
  void clear() {
    for (TypedColumn& column : columns) {
      column.numbers.clear();
      column.texts.clear();
    }
    rows_ = 0;
  }
  [[nodiscard]] std::size_t cells() const { return rows_ * columns.size(); }

  std::vector<TypedColumn> columns;

 private:
  TypedColumn& next(std::string_view name, ColumnType type, std::string_view unit) {
    if (column_ == columns.size()) {
      columns.push_back({names_.claim(std::string(name)), type, std::string(unit)});
    }
    return columns[column_++];
  }

  UniqueNames names_;
  std::size_t column_ = 0;
  std::size_t rows_ = 0;
};

void add_own(const ExportedObject& object, Batch& batch) {
  const SelectedObject& record = object.record;
  const Shape shape = record.shape.value_or(Shape{NAN, NAN, NAN, NAN, NAN, NAN});
  const Box box = record.box.value_or(Box{NAN, NAN, NAN, NAN});
  batch.text("id", record.name);
  batch.text("frame", record.frame_name);
  batch.number("time", "", record.where.time, ColumnType::kTime);
  batch.number("x_px", "1", shape.x_px);
  batch.number("y_px", "1", shape.y_px);
  batch.number("area_px", "1", shape.area_px);
  batch.number("esd_um", "um", record.esd_um());
  batch.number("major_um", "um", record.to_um(shape.major_px));
  batch.number("minor_um", "um", record.to_um(shape.minor_px));
  batch.number("touches_border", "1", record.touches_border, ColumnType::kFlag);
  batch.text("label", object.label);
  batch.number("score", "1", record.score);
  batch.text("status", record.status);
  batch.number("depth_m", "m", record.where.depth_m);
  batch.number("latitude", "degrees_north", record.where.latitude);
  batch.number("longitude", "degrees_east", record.where.longitude);
  batch.number("esd_px", "1", shape.esd_px());
  batch.number("major_px", "1", shape.major_px);
  batch.number("minor_px", "1", shape.minor_px);
  batch.number("angle_deg", "degree", shape.angle_deg);
  batch.number("box_x_px", "1", box.x);
  batch.number("box_y_px", "1", box.y);
  batch.number("box_width_px", "1", box.width);
  batch.number("box_height_px", "1", box.height);
  batch.number("weight", "1", object.sighting.weight);
  batch.number("track", "1", record.track.value_or(record.id), ColumnType::kInteger);
  batch.text("person", record.person);
  batch.text("source", record.source);
  batch.text("sample", record.sample->name);
  batch.number("pixel_size_um", "um", record.sample->pixel_size_um);
  batch.text("dataset", object.dataset.file().filename());
}

void add_kept(const KeptColumns& kept, const std::vector<Cell>& cells, Batch& batch) {
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const KeptColumns::Column& column = kept.columns()[index];
    if (!column.is_number) {
      batch.text(column.name, cells[index].text());
    } else {
      const auto* number = std::get_if<double>(&cells[index].value);
      batch.number(column.name, "", number != nullptr ? *number : NAN);
    }
  }
}

}  // namespace

void tabulate_objects(Export& run, bool with_kept, const TakeRows& take) {
  const std::deque<Dataset> none;
  KeptColumns of_objects(with_kept ? run.survey.datasets() : none, KeptColumns::Of::kObjects);
  KeptColumns of_samples(with_kept ? run.survey.datasets() : none, KeptColumns::Of::kSamples);
  Batch batch;
  const auto add_row = [&](const ExportedObject& object) {
    add_own(object, batch);
    add_kept(of_objects, of_objects.cells_of(object.dataset, object.record.id), batch);
    add_kept(of_samples, of_samples.cells_of(object.dataset, object.record.sample_id), batch);
    batch.end_row();
  };
  // A blank row that is dropped again, so that a table without objects has its columns too.
  const SampleRecord no_sample;
  SelectedObject blank;
  blank.sample = &no_sample;
  add_row({blank, {}, "", run.survey.datasets().front()});
  batch.clear();
  std::int64_t count = 0;
  run.for_each_object([&](const ExportedObject& object) {
    if (batch.cells() >= kCellsInBatch) {
      take(batch.columns);
      batch.clear();
    }
    add_row(object);
    ++count;
  });
  take(batch.columns);
  run.count("objects", count);
}

void export_parquet(Export& run) {
  const auto write = reinterpret_cast<decltype(&fulmar_write_parquet)>(
      module_symbol("parquet", "fulmar_write_parquet"));
  write(run.out(), [&](const TakeRows& take) { tabulate_objects(run, true, take); });
}

}  // namespace fulmar
