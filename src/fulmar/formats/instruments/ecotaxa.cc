// An EcoTaxa table has a row for each image, so an object may have several. The same layout serves
// ZooScan, UVP, PlanktoScope and others, on the way to EcoTaxa and on the way back.

#include <algorithm>

#include "fulmar/core/text.h"
#include "fulmar/formats/instruments/ecotaxa_samples.h"
#include "fulmar/formats/instruments/measurements.h"
#include "fulmar/formats/instruments/readers.h"

namespace fulmar {
namespace {

class AnnotationColumns {
 public:
  explicit AnnotationColumns(const TableReader& table)
      : status_(take(table, {"object_annotation_status"})),
        category_(take(table, {"object_annotation_category"})),
        parent_(take(table, {"object_annotation_parent_category"})),
        hierarchy_(take(table, {"object_annotation_hierarchy"})),
        person_(take(table, {"object_annotation_person_name"})),
        date_(take(table, {"object_annotation_date"})),
        time_(take(table, {"object_annotation_time"})),
        category_id_(table.find({"object_annotation_category_id"})),
        score_(table.find({"classif_auto_score", "object_annotation_score", "object_score"})) {}

  std::optional<ImportedLabel> read(const TableReader& table, Importer& importer) const {
    ImportedLabel label{.status = to_lower(table.text(status_))};
    if (label.status == "unclassified" || is_missing(label.status)) label.status.clear();
    std::string category(table.text(category_));
    if (category.empty() && !is_missing(table.text(category_id_))) {
      category = fmt::format("ecotaxa_{}", table.text(category_id_));
    }
    if (category.empty() && label.status != "discarded") {
      if (label.status.empty()) return std::nullopt;
      importer.problems.add(
          "bad_labels", table.error("the status {} has no category; the object stays unclassified",
                                    label.status));
      return std::nullopt;
    }
    if (std::ranges::count(kStatuses, label.status) == 0) {
      importer.problems.add(
          "bad_labels",
          table.error(
              "{} has no status validated, dubious, discarded or predicted; it counts as predicted",
              category));
      label.status = "predicted";
    }
    if (!category.empty()) label.taxon_id = importer.labels.taxon(category, lineage(table));
    if (label.status == "predicted") {
      label.person = "EcoTaxa";
      label.score = table.number_if_any(score_);
      if (label.score < 0 || label.score > 1) label.score.reset();
    } else {
      label.person = table.text(person_);
      label.time = ecotaxa_time(table, date_, time_, importer.problems);
    }
    return label;
  }

  std::vector<Column> taken;

 private:
  static constexpr std::string_view kStatuses[] = {"validated", "dubious", "discarded",
                                                   "predicted"};

  Column take(const TableReader& table, const std::vector<std::string_view>& names) {
    return taken.emplace_back(table.find(names));
  }

  [[nodiscard]] std::vector<std::string_view> lineage(const TableReader& table) const {
    constexpr std::size_t kMostRanks = 64;
    std::vector<std::string_view> names = split(table.text(hierarchy_), '>');
    names.pop_back();  // The category itself.
    if (names.empty() || names.size() > kMostRanks) return {table.text(parent_)};
    return names;
  }

  Column status_, category_, parent_, hierarchy_, person_, date_, time_, category_id_, score_;
};

class EcoTaxaTable {
 public:
  EcoTaxaTable(const Path& file, const Companions& companions, Importer& importer)
      : companions_(companions),
        importer_(importer),
        table_(file, {.expected = {"object_id", "img_file_name", "sample_id"},
                      .date_order = importer.options.date_order()}),
        id_(table_.require({"object_id"})),
        image_(table_.find({"img_file_name"})),
        rank_(table_.find({"img_rank"})),
        weight_(table_.find({"object_weight"})),
        area_(table_.find({"object_area"})),
        samples_(table_, importer),
        annotation_(table_),
        measurements_(table_, "object_") {
    std::vector<Column> taken = annotation_.taken;
    taken.insert(taken.end(), {id_, image_, rank_});
    for (const char* name : {"object_lat", "object_lon", "object_date", "object_time"}) {
      taken.push_back(table_.find({name}));
    }
    for (std::size_t column = 0; column < table_.names().size(); ++column) {
      if (std::ranges::count(taken, column) > 0 || samples_.is_shared(column)) continue;
      kept_.emplace_back(column, to_lower(table_.names()[column]));
    }
  }

  void read() {
    std::size_t rows = 0;
    for (; table_.next(); ++rows) {
      if (table_.text(id_).empty()) {
        importer_.problems.add("damaged_rows",
                               table_.error("it has no object_id, and is left out"));
      } else if (held_ && held_->id == table_.text(id_) && held_->haul == samples_.haul()) {
        take_further_image();
      } else {
        release();
        hold_row();
      }
    }
    release();
    importer_.flush();  // Waiting images refer to the companions.
    if (rows == 0) throw FileError(table_.file(), "lists no objects");
  }

 private:
  // An object waits for the next row, which may bring a better image of it.
  struct Held {
    std::string id;
    std::string haul;
    std::optional<double> rank;
    ImportedObject object;
    std::optional<Importer::Known> known;
  };

  void report_duplicate() {
    importer_.problems.add(
        "duplicate_ids",
        table_.error("the object_id {} comes again, and is left out", table_.text(id_)));
  }

  void take_further_image() {
    const auto rank = table_.number_if_any(rank_);
    const bool is_same =
        image_ ? table_.text(image_) == held_->object.record.source : rank == held_->rank;
    if (is_same) return report_duplicate();
    if (rank && rank < held_->rank) {
      held_->rank = rank;
      set_image(held_->object);
    }
  }

  void set_image(ImportedObject& object) {
    const std::string_view image = table_.text(image_);
    object.record.source = image.empty() ? table_.text(id_) : image;
    if (image.empty()) return;
    object.origin = fmt::format("{}: line {}", table_.file().string(), table_.line());
    object.load = [&companions = companions_, file = table_.file(), name = std::string(image),
                   optics = samples_.optics(),
                   area_px = object.record.shape ? std::optional(object.record.shape->area_px)
                                                 : std::nullopt] {
      return Vignette{.bytes = read_file(companions.named_by(file, name)),
                      .is_micrograph = optics.is_micrograph,
                      .may_have_footer = true,
                      .scale = optics.scale,
                      .threshold = optics.threshold,
                      .area_px = area_px};
    };
  }

  // Ids are unique within an EcoTaxa project, but 1, 2, 3 may well come again in the next.
  [[nodiscard]] bool is_namesake(const Importer::Known& known) const {
    if (!samples_.is_named() && !image_) return false;
    Query query(importer_.dataset,
                "SELECT s.name, s.haul, o.source, o.frame_id FROM objects o "
                "JOIN samples s ON s.id = o.sample_id WHERE o.id = ?",
                known.id);
    std::string sample, haul, source;
    std::optional<RowId> frame;
    if (query.next()) query.read(sample, haul, source, frame);
    const std::string_view ours = samples_.haul(), id = table_.text(id_);
    if (sample == ours || haul == ours || sample.starts_with(std::string(ours) + '/')) return false;
    constexpr std::size_t kTellingLength = 12;
    const bool is_telling = id.size() >= kTellingLength;
    return samples_.is_named() ? !(is_telling && (frame || id.starts_with(sample))) : !is_telling;
  }

  // A sample that is segmented again gives its old ids to new objects.
  [[nodiscard]] bool has_other_area(const Importer::Known& known) const {
    const auto area = table_.number_if_any(area_);
    const auto stored = importer_.dataset.value<double>(
        "SELECT extra ->> 'object_area' FROM object_details WHERE object_id = ?", known.id);
    return area && stored && !samples_.is_our_export() &&
           std::abs(*area - *stored) > 0.01 * *stored;
  }

  void hold_row() {
    Held held{std::string(table_.text(id_)), std::string(samples_.haul()),
              table_.number_if_any(rank_)};
    ObjectRecord& record = held.object.record;
    held.known = importer_.find(record.name = held.id);
    if (held.known && is_namesake(*held.known)) {
      held.known = importer_.find(record.name = held.haul + '/' + held.id);
      if (!held.known) {
        importer_.problems.add(
            "duplicate_ids",
            table_.error("another sample has an object {}, so this one is called {}", held.id,
                         record.name));
      }
    }
    if (held.known && held.known->is_from_this_source) {
      const auto source = importer_.dataset.value<std::string>(
          "SELECT source FROM objects WHERE id = ?", held.known->id);
      if (!image_ || source == table_.text(image_)) report_duplicate();
      return;
    }
    if (!table_.number_if_any(area_) && !is_missing(table_.text(area_))) {
      importer_.problems.add(
          "bad_values",
          table_.error("object_area \"{:.40}\" is not clearly a number", table_.text(area_)));
    }
    measurements_.read(table_, samples_.optics().unit_px, record);
    if (held.known && has_other_area(*held.known)) {
      return importer_.problems.add(
          "duplicate_ids",
          table_.error(
              "the dataset's {} has another area, so is another object; the row is left out",
              record.name));
    }
    if (held.known) {
      samples_.complete(held.known->sample_id);
    } else {
      JsonFields fields;
      for (const auto& [column, key] : kept_) fields.add(key, table_, column);
      samples_.place(record, fields);
      // In other people's tables a column of this name may well be a mass.
      if (samples_.is_our_export()) record.weight = table_.number(weight_).value_or(1);
      held.object.extra = fields.json();
    }
    held.object.label = annotation_.read(table_, importer_);
    set_image(held.object);
    held_ = std::move(held);
  }

  void release() {
    if (held_) importer_.add(std::move(held_->object), held_->known);
    held_.reset();
  }

  const Companions& companions_;
  Importer& importer_;
  TableReader table_;
  Column id_, image_, rank_, weight_, area_;
  EcoTaxaSamples samples_;
  AnnotationColumns annotation_;
  MeasurementColumns measurements_;
  std::vector<std::pair<std::size_t, JsonKey>> kept_;
  std::optional<Held> held_;
};

}  // namespace

void import_ecotaxa_table(const Path& file, const Companions& companions, Importer& importer) {
  EcoTaxaTable(file, companions, importer).read();
}

}  // namespace fulmar
