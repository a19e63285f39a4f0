#include "fulmar/store/rows.h"

#include <fmt/ranges.h>

#include <tuple>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/core/version.h"
#include "fulmar/store/model_answers.h"

namespace fulmar {
namespace {

// Each list of columns stands beside the fields that it is written from and read into.

constexpr std::string_view kSampleColumns =
    "name, haul, instrument, source, fingerprint, status, pixel_size_um, path_length_mm, volume_l, "
    "subsample_fraction, time, depth_from_m, depth_to_m, latitude, longitude, surface_depth_m, "
    "extra, run_id";

auto fields(SampleRecord& s) {
  return std::tie(s.name, s.haul, s.instrument, s.source, s.fingerprint, s.status, s.pixel_size_um,
                  s.path_length_mm, s.volume_l, s.subsample_fraction, s.time, s.depth_from_m,
                  s.depth_to_m, s.latitude, s.longitude, s.surface_depth_m, s.extra, s.run_id);
}

constexpr std::string_view kFrameColumns =
    "sample_id, name, position, status, reason, width_px, height_px, usable_px, volume_l, weight, "
    "brightness, noise, coverage, time, depth_m, latitude, longitude, recipe, extra";

auto fields(FrameRecord& f) {
  return std::tie(f.sample_id, f.name, f.position, f.status, f.reason, f.width_px, f.height_px,
                  f.usable_px, f.volume_l, f.weight, f.brightness, f.noise, f.coverage,
                  f.where.time, f.where.depth_m, f.where.latitude, f.where.longitude, f.recipe,
                  f.extra);
}

struct SaveStatements {
  SaveStatements(std::string_view table, std::string_view columns) {
    const std::vector<char> marks(split(columns, ',').size(), '?');
    const std::string values = fmt::format("({})", fmt::join(marks, ","));
    insert = fmt::format("INSERT INTO {} ({}) VALUES {}", table, columns, values);
    update = fmt::format("UPDATE {} SET ({}) = {} WHERE id = ?", table, columns, values);
  }

  template <class... Values>
  void save(Dataset& dataset, RowId& id, const std::tuple<Values...>& row) const {
    std::apply(
        [&](const auto&... values) {
          id == 0 ? dataset.execute(insert, values...) : dataset.execute(update, values..., id);
        },
        row);
    if (id == 0) id = dataset.last_insert_id();
  }

  std::string insert;
  std::string update;
};

template <class Record>
Record read_record(Query& query) {
  Record record;
  std::apply([&](auto&... values) { query.read(record.id, values...); }, fields(record));
  return record;
}

}  // namespace

RowId add_run(Dataset& dataset, std::string_view command, std::string_view settings_json) {
  dataset.execute("INSERT INTO runs (time, command, version, settings) VALUES (?, ?, ?, ?)", now(),
                  command, version(), settings_json);
  return dataset.last_insert_id();
}

void save_sample(Dataset& dataset, SampleRecord& sample) {
  static const SaveStatements statements("samples", kSampleColumns);
  statements.save(dataset, sample.id, fields(sample));
}

void save_frame(Dataset& dataset, FrameRecord& frame) {
  static const SaveStatements statements("frames", kFrameColumns);
  statements.save(dataset, frame.id, fields(frame));
}

void save_object(Dataset& dataset, ObjectRecord& object) {
  static const SaveStatements statements(
      "objects",
      "name, sample_id, frame_id, source, box_x_px, box_y_px, box_width_px, box_height_px, x_px, "
      "y_px, area_px, esd_px, major_px, minor_px, angle_deg, contrast, touches_border, weight, "
      "track, time, depth_m, latitude, longitude, retired");
  const Box box = object.box.value_or(Box{NAN, NAN, NAN, NAN});  // SQLite stores NaN as NULL.
  const Shape shape = object.shape.value_or(Shape{NAN, NAN, NAN, NAN, NAN, NAN});
  const Whereabouts& where = object.where;
  statements.save(
      dataset, object.id,
      std::forward_as_tuple(object.name, object.sample_id, object.frame_id, object.source, box.x,
                            box.y, box.width, box.height, shape.x_px, shape.y_px, shape.area_px,
                            shape.esd_px(), shape.major_px, shape.minor_px, shape.angle_deg,
                            object.contrast, object.touches_border, object.weight, object.track,
                            where.time, where.depth_m, where.latitude, where.longitude, false));
}

void save_details(Dataset& dataset, RowId object_id, const ObjectDetails& details) {
  dataset.execute("REPLACE INTO object_details VALUES (?, ?, ?, ?, ?)", object_id,
                  Blob{encode_mask(details.mask)}, details.polygons, details.keypoints,
                  details.extra);
}

RowId taxon_named(Dataset& dataset, std::string_view typed_name) {
  const std::string name = composed(typed_name);
  if (const auto id = dataset.value<RowId>("SELECT id FROM taxa WHERE name = ?", name)) return *id;
  dataset.execute("INSERT INTO taxa (name) VALUES (?)", name);
  return dataset.last_insert_id();
}

StoredModel save_model(Dataset& dataset, std::string_view name, std::string_view sha256,
                       const std::vector<std::string>& classes, bool bundled) {
  dataset.execute("INSERT OR IGNORE INTO models (name, sha256, bundled) VALUES (?, ?, ?)", name,
                  sha256, bundled);
  StoredModel model{*dataset.value<RowId>("SELECT id FROM models WHERE sha256 = ?", sha256)};
  for (const std::string& label : classes) {
    model.taxon_ids.push_back(taxon_named(dataset, label));
    dataset.execute("INSERT OR IGNORE INTO model_taxa VALUES (?, ?)", model.id,
                    model.taxon_ids.back());
  }
  return model;
}

void save_prediction(Dataset& dataset, RowId object_id, RowId model_id,
                     std::optional<RowId> taxon_id, std::optional<double> score) {
  save_model_answer(dataset, object_id, model_id, {taxon_id, score});
}

void add_label(Dataset& dataset, const LabelRecord& label) {
  dataset.execute(
      "INSERT INTO labels (object_id, taxon_id, status, person, picked, time) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      label.object_id, label.taxon_id, label.status, label.person, label.picked, label.time);
}

std::vector<SampleRecord> read_samples(const Dataset& dataset) {
  std::vector<SampleRecord> samples;
  Query query(dataset, fmt::format("SELECT id, {} FROM samples ORDER BY id", kSampleColumns));
  while (query.next()) samples.push_back(read_record<SampleRecord>(query));
  return samples;
}

std::optional<SampleRecord> find_sample(const Dataset& dataset, std::string_view name) {
  Query query(dataset, fmt::format("SELECT id, {} FROM samples WHERE name = ?", kSampleColumns),
              name);
  return query.next() ? std::optional(read_record<SampleRecord>(query)) : std::nullopt;
}

std::optional<FrameRecord> find_frame(const Dataset& dataset, RowId sample_id,
                                      std::string_view name) {
  static const std::string sql =
      fmt::format("SELECT id, {} FROM frames WHERE sample_id = ? AND name = ?", kFrameColumns);
  Query query(dataset, sql, sample_id, name);
  return query.next() ? std::optional(read_record<FrameRecord>(query)) : std::nullopt;
}

std::optional<RowId> find_object(const Dataset& dataset, std::string_view name) {
  return dataset.value<RowId>("SELECT id FROM objects WHERE name = ?", name);
}

ObjectDetails read_details(const Dataset& dataset, RowId object_id) {
  ObjectDetails details;
  Query query(dataset,
              "SELECT mask, polygons, keypoints, extra FROM object_details WHERE object_id = ?",
              object_id);
  if (!query.next()) return details;
  details.mask = decode_mask(query.get<std::string>());
  query.read(details.polygons, details.keypoints, details.extra);
  return details;
}

void for_each_frame(const Dataset& dataset, const std::function<void(const FrameRecord&)>& visit) {
  Query query(dataset,
              fmt::format("SELECT id, {} FROM frames ORDER BY sample_id, position", kFrameColumns));
  while (query.next()) visit(read_record<FrameRecord>(query));
}

}  // namespace fulmar
