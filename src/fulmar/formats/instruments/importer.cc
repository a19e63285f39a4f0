#include "fulmar/formats/instruments/importer.h"

#include <tbb/parallel_for_each.h>

#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/imaging/still/pixels.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

constexpr std::size_t kBatchObjects = 64;

// Vignettes have the same margin all round, so their middle is the middle of the box.
cv::Point origin_for(const Box& box, cv::Size crop) {
  const auto start = [](double from, double length, int crop_length) {
    return static_cast<int>(std::clamp(std::round(from + (length - crop_length) / 2), 0.0, 1e8));
  };
  return {start(box.x, box.width, crop.width), start(box.y, box.height, crop.height)};
}

// Moves the mask to where the instrument saw the object, and settles whose measurements count.
void take_measurements(ImportedObject& object, MeasuredVignette& measured, bool prefer_mask) {
  ObjectRecord& record = object.record;
  const cv::Point origin =
      record.box ? origin_for(*record.box, measured.crop.pixels.size()) : cv::Point();
  measured.crop.origin = origin;
  measured.mask = shifted(std::move(measured.mask), origin);
  if (!record.box) {
    record.box = to_box(measured.mask.empty() ? cv::Rect({}, measured.crop.pixels.size())
                                              : bounds(measured.mask));
  }
  if (!measured.shape) return;
  Shape ours = *measured.shape;
  ours.x_px += origin.x;
  ours.y_px += origin.y;
  record.contrast = measured.contrast;
  if (!record.shape || prefer_mask) {
    record.shape = ours;
    return;
  }
  for (const auto field :
       {&Shape::x_px, &Shape::y_px, &Shape::major_px, &Shape::minor_px, &Shape::angle_deg}) {
    if (std::isnan(*record.shape.*field)) *record.shape.*field = ours.*field;
  }
}

}  // namespace

Importer::Importer(Dataset& target, const ImportOptions& import_options, Progress& job_progress)
    : dataset(target),
      options(import_options),
      progress(job_progress),
      problems(job_progress),
      labels(target) {}

void Importer::all_or_nothing(const std::function<void()>& read) {
  // Set aside, not copied: a series of years has a hundred thousand sources.
  std::set<RowId> earlier_samples = std::exchange(report.samples, {});
  const ImportReport before = report;
  last_old_object_ = dataset.value<RowId>("SELECT max(id) FROM objects").value_or(0);
  met_.clear();
  dataset.execute("SAVEPOINT source");
  try {
    read();
    flush();
  } catch (const FileError& error) {
    // A dataset that cannot be written ends the whole import.
    if (std::string_view(error.what()).starts_with(dataset.file().string() + ": ")) {
      throw Error("{}", error.what());
    }
    dataset.execute("ROLLBACK TO source");
    dataset.execute("RELEASE source");
    pending_.clear();
    pending_names_.clear();

    labels.forget();
    report = before;
    report.samples = std::move(earlier_samples);
    throw;
  }
  dataset.execute("RELEASE source");
  earlier_samples.merge(report.samples);
  report.samples = std::move(earlier_samples);
}

RowId Importer::add_sample(SampleRecord sample) {
  if (const auto stored = find_sample(dataset, sample.name)) {
    complete_sample(stored->id, sample);
    return stored->id;
  }
  if (sample.pixel_size_um && options.pixel_size_um &&
      std::abs(*sample.pixel_size_um / *options.pixel_size_um - 1) > 0.005) {
    problems.add(
        "pixel_sizes_kept",
        fmt::format("{}: its own pixel size of {} µm stands; --pixel-size only fills gaps, "
                    "and a sample sheet corrects it",
                    sample.source, *sample.pixel_size_um));
  }
  if (!sample.pixel_size_um) sample.pixel_size_um = options.pixel_size_um;
  sample.source = problems.shown(sample.source);
  sample.run_id = dataset.value<RowId>("SELECT max(id) FROM runs");
  save_sample(dataset, sample);
  report.samples.insert(sample.id);
  return sample.id;
}

void Importer::complete_sample(RowId id, const SampleRecord& described) {
  report.samples.insert(id);
  dataset.execute(R"(
      UPDATE samples SET pixel_size_um = coalesce(pixel_size_um, ?, ?),
        path_length_mm = coalesce(path_length_mm, ?) WHERE id = ?)",
                  described.pixel_size_um, options.pixel_size_um, described.path_length_mm, id);
  if (dataset.value<int>("SELECT 1 FROM frames WHERE sample_id = ?", id)) return;
  SampleRecord sample = *find_sample(
      dataset, *dataset.value<std::string>("SELECT name FROM samples WHERE id = ?", id));
  for (const auto field : {&SampleRecord::time, &SampleRecord::latitude, &SampleRecord::longitude,
                           &SampleRecord::depth_from_m, &SampleRecord::depth_to_m}) {
    if (!(sample.*field)) sample.*field = described.*field;
  }
  Amounts amounts = amounts_of(sample);
  const Amounts given = amounts_of(described);
  // A first volume brings its split along: the default of 1 says nothing.
  if (!sample.volume_l && described.volume_l && amounts.split == 1) amounts.split = given.split;
  for (const auto step :
       {&Amounts::water_l, &Amounts::concentrate_ml, &Amounts::imaged_ml, &Amounts::split}) {
    const bool is_stated = described.volume_l || given.*step != Amounts().*step;
    if (!(amounts.*step) && is_stated) amounts.*step = given.*step;
  }
  set_amounts(sample, amounts);
  save_sample(dataset, sample);
}

std::optional<Importer::Known> Importer::find(const std::string& name) {
  if (pending_names_.contains(name)) flush();
  Query query(dataset, "SELECT id, sample_id FROM objects WHERE name = ?", name);
  if (!query.next()) return std::nullopt;
  Known known;
  query.read(known.id, known.sample_id);
  known.is_from_this_source = known.id > last_old_object_ || met_.contains(known.id);
  return known;
}

void Importer::add(ImportedObject object) {
  const auto known = find(object.record.name);
  add(std::move(object), known);
}

void Importer::add(ImportedObject object, const std::optional<Known>& known) {
  progress.throw_if_cancelled();
  progress.update("objects", report.objects + report.objects_known, 0);
  if (known) {
    ++report.objects_known;
    report.samples.insert(known->sample_id);
    if (known->id <= last_old_object_) met_.insert(known->id);
    if (object.label && labels.update(known->id, *object.label)) count(*object.label);
    if (!object.load || dataset.value<int>(R"(
          SELECT 1 FROM crops WHERE object_id = ?1
          UNION ALL SELECT 1 FROM object_details WHERE object_id = ?1 AND mask NOT NULL)",
                                           known->id)) {
      return;
    }
    object.record.id = known->id;
  }
  if (object.load || !pending_.empty()) pending_names_.insert(object.record.name);
  pending_.push_back({std::move(object)});
  if (pending_names_.empty() || pending_.size() == kBatchObjects) flush();
}

void Importer::flush() {
  const auto measure = [](Pending& pending) {
    try {
      if (pending.object.load) pending.measured = measure_vignette(pending.object.load());
    } catch (const Error& error) {
      pending.error = error.what();
    }
  };
  if (!pending_names_.empty()) tbb::parallel_for_each(pending_, measure);
  for (Pending& pending : pending_) store(pending);
  pending_.clear();
  pending_names_.clear();
}

void Importer::store(Pending& pending) {
  ImportedObject& object = pending.object;
  ObjectRecord& record = object.record;
  if (!pending.error.empty()) {
    problems.add(object.failure, fmt::format("{}: {}; {}", object.origin, pending.error,
                                             object.is_only_its_image ? "it is left out"
                                                                      : "the object has no crop"));
    if (object.is_only_its_image || record.id != 0) return;
  }
  Mask mask;
  if (pending.measured) {
    take_measurements(object, *pending.measured, options.sizes == "mask");
    mask = std::move(pending.measured->mask);
  }
  if (record.id == 0) {
    save_object(dataset, record);
    save_details(dataset, record.id, {.mask = std::move(mask), .extra = std::move(object.extra)});
    ++report.objects;
    if (object.label) {
      labels.add(record.id, *object.label);
      count(*object.label);
    }
  } else {
    const Shape shape = record.shape.value_or(Shape{NAN, NAN, NAN, NAN, NAN, NAN});
    dataset.execute(R"(
        UPDATE objects SET (box_x_px, box_y_px, box_width_px, box_height_px, x_px, y_px, area_px,
                            esd_px, major_px, minor_px, angle_deg, contrast) =
          (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?)",
                    record.box->x, record.box->y, record.box->width, record.box->height, shape.x_px,
                    shape.y_px, shape.area_px, shape.esd_px(), shape.major_px, shape.minor_px,
                    shape.angle_deg, record.contrast, record.id);
    ObjectDetails details = read_details(dataset, record.id);
    details.mask = std::move(mask);
    save_details(dataset, record.id, details);
  }
  if (!pending.measured) return;
  save_crop(dataset, record.id, pending.measured->crop, pending.measured->image);
  ++report.crops;
}

void Importer::count(const ImportedLabel& label) {
  ++(label.status == "predicted" ? report.predictions : report.labels);
}

}  // namespace fulmar
