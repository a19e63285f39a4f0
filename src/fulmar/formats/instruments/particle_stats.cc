// PySilCam's and PyOPIA's statistics, as frames with their volume and objects with their classes.

#include <algorithm>
#include <numbers>

#include "fulmar/core/text.h"
#include "fulmar/formats/frames/frame_writer.h"
#include "fulmar/formats/instruments/json_fields.h"
#include "fulmar/formats/instruments/readers.h"
#include "fulmar/formats/instruments/stats_file.h"
#include "fulmar/formats/table/quantities.h"
#include "fulmar/store/readings.h"
#include "fulmar/store/sample_names.h"

namespace fulmar {
namespace {

constexpr std::string_view kProbability = "probability_";
const cv::Size kSilCamFrame(2448, 2048);
constexpr int kSpareRows = 2;  // Some SilCams give 2050 rows.

SampleRecord describe(const Path& file, const StatsFile& stats) {
  // With one file for each frame, they are called NAME-Image-TIME-STATS.
  const std::string stem = file.stem(), lower = to_lower(stem);
  SampleRecord sample{
      .name = stem.substr(0, std::min(lower.rfind("-stats"), lower.rfind("-image-d"))),
      .instrument = "silcam",
      .source = file,
      .pixel_size_um = stats.pixel_size_um,
      .path_length_mm = stats.path_length_mm};
  if (sample.name.empty()) sample.name = stem;
  JsonFields fields;
  for (const auto& [name, text] : stats.attributes) {
    fields.add(name, text);
    if (name == "latitude") sample.latitude = parse_number(text);
    if (name == "longitude") sample.longitude = parse_number(text);
  }
  sample.extra = fields.json();
  return sample;
}

// Turns the rows of either table into frames, each stored when its time first appears.
class StatsFrames {
 public:
  StatsFrames(const Path& file, const StatsFile& stats, Importer& importer)
      : importer_(importer), size_(stats.frame_size), sample_(describe(file, stats)) {
    const ImportOptions& options = importer.options;
    if (!sample_.path_length_mm) sample_.path_length_mm = options.path_length_mm;
    if (!size_ && !options.frame_size_px.empty())
      size_.emplace(options.frame_size_px[0], options.frame_size_px[1]);
    // Batches are often named alike, but a sample has one calibration.
    sample_.name = numbered_name(
        sample_.name, [this](const std::string& name) { return !is_calibrated_otherwise(name); });
    importer.add_sample(sample_);
    sample_ = *find_sample(importer.dataset, sample_.name);
    next_position_ =
        importer.dataset
            .value<int>("SELECT max(position) + 1 FROM frames WHERE sample_id = ?", sample_.id)
            .value_or(0);
  }

  void start(const TableReader& table) {
    time_ = table.require({"timestamp"});
    // PySilCam drives one camera only. PyOPIA drives many, and spells this column otherwise.
    if (!size_ && extension_of(table.file()) != ".nc" &&
        std::ranges::count(table.names(), "export_name") == 0) {
      size_ = kSilCamFrame;
      is_size_assumed_ = true;
      importer_.progress.note(fmt::format(
          "{}: frames are taken to be a SilCam's {} x {} px; --frame-size says otherwise",
          sample_.name, size_->width, size_->height));
    }
    saturation_ = table.find({"saturation"});
    depth_ = table.find({"depth", "depth_m"});
    latitude_ = table.find({"latitude", "lat"});
    longitude_ = table.find({"longitude", "lon"});
    sensors_ = {{"temperature_c", table.find({"temperature"})},
                {"salinity_psu", table.find({"salinity"})},
                {"chlorophyll_mg_m3", table.find({"chlorophyll"})},
                {"depth_m", depth_}};
  }

  const FrameRecord& frame_of(const TableReader& table) {
    if (frame_.id != 0 && table.text(time_) == written_time_) return frame_;
    written_time_ = table.text(time_);
    const UnixTime time = table.required_time(time_);
    const std::string name = stamped_name(time);
    Dataset& dataset = importer_.dataset;
    // The same run may have come before, under another file name.
    const auto owner = dataset.value<RowId>(
        "SELECT sample_id FROM frames WHERE name = ? AND sample_id IN (SELECT id FROM samples "
        "WHERE instrument = 'silcam')",
        name);
    frame_ = owner
                 ? *find_frame(dataset, *owner, name)
                 : FrameRecord{.sample_id = sample_.id, .name = name, .position = next_position_++};
    if (frame_.sample_id != sample_.id) return frame_;
    if (!owner) read_frame(table, time);
    if (size_ && !(frame_.width_px && is_size_assumed_))
      std::tie(frame_.width_px, frame_.height_px) = std::pair(size_->width, size_->height);
    if (frame_.width_px && sample_.pixel_size_um && sample_.path_length_mm) {
      frame_.usable_px = 1.0 * *frame_.width_px * *frame_.height_px;
      frame_.volume_l = *frame_.usable_px * std::pow(*sample_.pixel_size_um / 1000, 2) *
                        *sample_.path_length_mm * 1e-6;
    }
    lacks_volume |= !frame_.volume_l;
    save_frame(dataset, frame_);
    return frame_;
  }

  [[nodiscard]] bool is_empty() const { return frame_.id == 0; }

  [[nodiscard]] std::string missing_flags() const {
    return fmt::format("{}{}{}", sample_.pixel_size_um ? "" : " --pixel-size",
                       sample_.path_length_mm ? "" : " --path-length",
                       size_ ? "" : " --frame-size");
  }

  bool lacks_volume = false;

 private:
  [[nodiscard]] bool is_calibrated_otherwise(const std::string& name) const {
    const auto stored = find_sample(importer_.dataset, name);
    const auto differ = [](std::optional<double> a, std::optional<double> b) {
      return a && b && a != b;
    };
    return stored && (stored->instrument != sample_.instrument ||
                      differ(stored->pixel_size_um, sample_.pixel_size_um) ||
                      differ(stored->path_length_mm, sample_.path_length_mm));
  }

  void read_frame(const TableReader& table, UnixTime time) {
    frame_.where = {time, table.number(depth_), latitude_in(table, latitude_),
                    longitude_in(table, longitude_)};
    // Both programs blank such a frame, so that it would pass for clear water.
    if (table.number(saturation_) >= 100) {
      frame_.status = "overloaded";
      frame_.reason = "more of it was covered than the limit allows";
    }
    for (const auto& [quantity, column] : sensors_) {
      if (const auto value = table.number(column))
        save_reading(importer_.dataset, quantity, time, *value);
    }
  }

  Importer& importer_;
  std::optional<cv::Size> size_;
  bool is_size_assumed_ = false;
  SampleRecord sample_;
  int next_position_ = 0;
  Column time_, saturation_, depth_, latitude_, longitude_;
  std::vector<std::pair<const char*, Column>> sensors_;
  std::string written_time_;
  FrameRecord frame_;
};

class Particles {
 public:
  Particles(const TableReader& table, const StatsFile& stats, const Companions& companions,
            Importer& importer)
      : table_(table),
        companions_(companions),
        importer_(importer),
        program_(stats.attributes.contains("steps") && !stats.attributes.at("steps").empty()
                     ? "PyOPIA"
                     : "PySilCam"),
        diameter_(table.require({"equivalent_diameter"})),
        export_name_(table.find({"export_name"})) {
    std::vector<Column> taken = {diameter_, export_name_, table.find({"timestamp"}),
                                 table.find({"index", "particle_index"})};
    for (const char* name :
         {"major_axis_length", "minor_axis_length", "minc", "minr", "maxc", "maxr"}) {
      taken.push_back(geometry_.emplace_back(table.find({name})));
    }
    for (std::size_t column = 0; column < table.names().size(); ++column) {
      const std::string& name = table.names()[column];
      if (!name.empty() && std::ranges::count(taken, column) == 0)
        kept_.emplace_back(column, column_key(name));
      if (!column_key(name).starts_with(kProbability)) continue;
      const std::string spelt = name.starts_with(kProbability) ? name : column_key(name);
      classes_.emplace_back(column, importer.labels.taxon(spelt.substr(kProbability.size())));
      importer.labels.looked_for(program_, classes_.back().second);
    }
  }

  void add(const FrameRecord& frame) {
    const auto diameter_px = table_.number(diameter_);
    if (!diameter_px) return;  // The row that stands for an empty frame.
    const std::int64_t number = counts_[frame.id]++;
    const std::string exported(table_.text(export_name_));
    const auto mark = exported.rfind("-PN");
    ImportedObject object{.label = best_class()};
    ObjectRecord& record = object.record;
    record.source = record.name =
        mark == std::string::npos ? fmt::format("{}-PN{}", frame.name, number) : exported;
    const auto known = importer_.find(record.name);
    if (known && known->is_from_this_source) {
      return importer_.problems.add("duplicate_ids",
                                    table_.error("{} comes again, and is left out", record.name));
    }
    record.sample_id = frame.sample_id;
    record.frame_id = frame.id;
    const auto at = [&](int index) { return table_.number(geometry_[index]).value_or(NAN); };
    const Box box{at(2), at(3), at(4) - at(2), at(5) - at(3)};
    if (box.width > 0 && box.height > 0) record.box = box;
    if (frame.width_px && (at(4) > *frame.width_px || at(5) > *frame.height_px + kSpareRows)) {
      throw table_.error("the particle lies outside a frame of {} x {} px; check --frame-size",
                         *frame.width_px, *frame.height_px);
    }
    // The diameter was computed from a whole number of pixels.
    const double area_px = std::numbers::pi * *diameter_px * *diameter_px / 4;
    const bool is_whole = std::abs(area_px - std::round(area_px)) < 1e-7 * area_px;
    record.shape = Shape{box.x + (box.width - 1) / 2,
                         box.y + (box.height - 1) / 2,
                         is_whole ? std::round(area_px) : area_px,
                         at(0),
                         at(1),
                         NAN};
    JsonFields fields;
    for (const auto& [column, key] : kept_) fields.add(key, table_, column);
    object.extra = fields.json();
    if (mark != std::string::npos)
      add_crop(exported.substr(0, mark), exported.substr(mark + 1), object);
    importer_.add(std::move(object), known);
  }

  bool lacks_crops = false;

 private:
  [[nodiscard]] std::optional<ImportedLabel> best_class() const {
    ImportedLabel best{.status = "predicted", .person = program_};
    for (const auto& [column, taxon_id] : classes_) {
      const auto score = table_.number(column);
      if (score > best.score) std::tie(best.score, best.taxon_id) = std::pair(score, taxon_id);
    }
    return best.score ? std::optional(best) : std::nullopt;
  }

  void add_crop(const std::string& frame, const std::string& name, ImportedObject& object) {
    try {
      if (std::exchange(crops_frame_, frame) != frame) {
        crops_.reset();
        if (const auto file = companions_.nearest(table_.file(), frame + ".h5"))
          crops_ = open_hdf5(*file);
      }
      lacks_crops |= !crops_;
      if (!crops_) return;

      object.load = [pixels = read_particle_crop(*crops_, name)] {
        return Vignette{.pixels = pixels};
      };
    } catch (const Error& error) {
      importer_.problems.add("missing_images", table_.error("{}", error.what()));
    }
  }

  const TableReader& table_;
  const Companions& companions_;
  Importer& importer_;
  std::string program_;
  Column diameter_, export_name_;
  std::vector<Column> geometry_;
  std::vector<std::pair<std::size_t, JsonKey>> kept_;
  std::vector<std::pair<std::size_t, RowId>> classes_;
  std::map<RowId, std::int64_t> counts_;  // By frame.
  std::string crops_frame_;
  std::unique_ptr<Hdf5File> crops_;
};

}  // namespace

void import_particle_stats(const Path& file, const Companions& companions, Importer& importer) {
  const StatsFile stats = open_stats(file);
  const TableOptions options{.expected = {"timestamp", "equivalent_diameter"},
                             .date_order = importer.options.date_order()};
  StatsFrames frames(file, stats, importer);
  TableReader table(stats.particles, options);
  Particles particles(table, stats, companions, importer);
  for (frames.start(table); table.next();) particles.add(frames.frame_of(table));
  if (stats.frames) {
    TableReader images(*stats.frames, options);
    for (frames.start(images); images.next();) frames.frame_of(images);
  }
  if (frames.is_empty()) throw FileError(file, "lists no frames");
  if (particles.lacks_crops) {
    importer.problems.add(
        "files_without_crops",
        FileError(file, "some frames' .h5 files of crops are not in or below its folder"));
  }
  // PyOPIA may write a file for each frame, and they all lack the same.
  if (frames.lacks_volume && !importer.problems.counts().contains("bad_volumes")) {
    importer.problems.add(
        "bad_volumes",
        FileError(file, "concentrations need what it does not say; import it again with{}",
                  frames.missing_flags()));
  }
}

}  // namespace fulmar
