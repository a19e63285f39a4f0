#include "fulmar/store/selection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "fulmar/core/error.h"
#include "fulmar/core/parse_time.h"
#include "fulmar/core/text.h"
#include "fulmar/store/rows.h"

namespace fulmar {
namespace {

constexpr std::string_view kSelect = R"(
  SELECT o.id, o.name, o.frame_id, o.source, o.box_x_px, o.box_y_px, o.box_width_px,
         o.box_height_px, o.x_px, o.y_px, o.area_px, o.major_px, o.minor_px, o.angle_deg,
         o.contrast, o.touches_border, o.weight, o.track, coalesce(o.time, f.time),
         coalesce(o.depth_m, f.depth_m), coalesce(o.latitude, f.latitude),
         coalesce(o.longitude, f.longitude), f.name, coalesce(f.weight, 1), p.model_id, p.score,
         p.taxon_id, l.taxon_id, l.status, l.person, l.time
  FROM {}
  LEFT JOIN predictions p ON p.object_id = o.id AND p.model_id = o.model_id
  LEFT JOIN labels l ON l.id = (SELECT max(id) FROM labels WHERE object_id = o.id)
  WHERE NOT o.retired AND (?2 OR coalesce(f.status, 'ok') = 'ok') AND {})";

bool within(std::optional<double> value, std::optional<double> from, std::optional<double> to) {
  return (!from || (value && *value >= *from)) && (!to || (value && *value < *to));
}

struct Taxon {
  RowId id = 0;
  std::string name;
};

// By stored id, with merges followed.
std::unordered_map<RowId, Taxon> live_taxa(const Dataset& dataset) {
  std::unordered_map<RowId, Taxon> taxa;
  for (Query query(dataset,
                   "SELECT t.id, live.id, live.name FROM taxa t "
                   "JOIN taxa live ON live.id = coalesce(t.merged_into, t.id)");
       query.next();) {
    Taxon& taxon = taxa[query.get<RowId>()];
    query.read(taxon.id, taxon.name);
  }
  return taxa;
}

std::set<std::string> labels_at_or_below(const Dataset& dataset,
                                         const std::vector<std::string>& wanted) {
  std::set<std::string> labels;
  for (const std::string& label : wanted) {
    bool known = label == kTooSmall || label == kUnclassified;
    labels.insert(label);
    for (Query query(dataset, R"(
           WITH RECURSIVE below(id) AS (
             SELECT coalesce(merged_into, id) FROM taxa WHERE name = ? COLLATE NOCASE
             UNION SELECT taxa.id FROM taxa JOIN below ON taxa.parent_id = below.id)
           SELECT name FROM taxa JOIN below USING (id))",
                     label);
         query.next(); known = true) {
      labels.insert(query.get<std::string>());
    }
    if (known) continue;
    const auto some = dataset.value<std::string>(
        "SELECT group_concat(name, ', ') FROM (SELECT name FROM taxa ORDER BY name LIMIT 30)");
    throw FileError(dataset.file(), "has no label \"{}\"; its labels include: {}", label,
                    some.value_or("none"));
  }
  return labels;
}

void read_measurements(Query& query, SelectedObject& object) {
  const auto number = [&] { return query.get<std::optional<double>>().value_or(NAN); };
  query.read(object.id, object.name, object.frame_id, object.source);
  const Box box{number(), number(), number(), number()};
  const Shape shape{number(), number(), number(), number(), number(), number()};
  object.box = std::isnan(box.width) ? std::nullopt : std::optional(box);
  object.shape = std::isnan(shape.area_px) ? std::nullopt : std::optional(shape);
  Whereabouts& where = object.where;
  query.read(object.contrast, object.touches_border, object.weight, object.track, where.time,
             where.depth_m, where.latitude, where.longitude, object.frame_name,
             object.frame_weight);
  where = inherit(where, whereabouts_of(*object.sample));
}

void read_label(Query& query, const std::unordered_map<RowId, Taxon>& taxa, double min_score,
                SelectedObject& object) {
  std::optional<RowId> predicted;
  query.read(object.model_id, object.score, predicted, object.taxon_id, object.status,
             object.person, object.labelled_at);
  if (!object.taxon_id && object.status != "discarded") {
    if (predicted && (min_score == 0 || object.score >= min_score)) {
      object.taxon_id = predicted;
      object.status = "predicted";
    } else {
      object.status = object.model_id && !predicted ? kTooSmall : kUnclassified;
    }
    object.person.clear();
    object.labelled_at.reset();
  }
  if (object.taxon_id) {
    const Taxon& taxon = taxa.at(*object.taxon_id);
    object.taxon_id = taxon.id;
    object.label = taxon.name;
  } else {
    object.label = object.status == kTooSmall ? kTooSmall : kUnclassified;
  }
}

bool passes(const ObjectFilter& filter, const SelectedObject& object) {
  const bool by_person = object.status == "validated" || object.status == "dubious";
  const bool status_fits = filter.statuses.empty()
                               ? filter.include_left_out || object.status != "discarded"
                               : std::ranges::count(filter.statuses, object.status) > 0;
  return status_fits && within(object.esd_um(), filter.size_from_um, filter.size_to_um) &&
         (by_person || within(object.score, filter.score_from, filter.score_to));
}

}  // namespace

void ObjectFilter::declare(Settings& settings) {
  settings.add("label", labels, "Only this label and the taxa below it; may be repeated");
  settings.add("status", statuses, "Only objects with this status; may be repeated")
      .choices({"validated", "dubious", "discarded", "predicted", "too_small", "unclassified"});
  settings.add("score-from", score_from, "Only predictions with at least this score").range(0, 1);
  settings.add("score-to", score_to, "Only predictions with a lower score").range(0, 1);
  settings.add("size-from", size_from_um, "Only objects of at least this diameter").unit("um");
  settings.add("size-to", size_to_um, "Only objects of a smaller diameter").unit("um");
  settings.add("sample", samples, "Only this sample; may be repeated");
  settings.add("time-from", time_from, "Only from this time on").unit("ISO 8601");
  settings.add("time-to", time_to, "Only before this time").unit("ISO 8601");
  settings.add("depth-from", depth_from_m, "Only from this depth down").unit("m");
  settings.add("depth-to", depth_to_m, "Only above this depth").unit("m");
  settings.add("min-score", min_score, "A prediction with a lower score counts as unclassified")
      .range(0, 1);
  settings.add("include-left-out", include_left_out,
               "Also list objects from frames and samples that results leave out");
}

WaterFilter::WaterFilter(const ObjectFilter& filter) : filter_(filter) {
  if (!filter.time_from.empty()) time_from_ = parse_time(filter.time_from);
  if (!filter.time_to.empty()) time_to_ = parse_time(filter.time_to);
}

bool WaterFilter::takes(const SampleRecord& sample) const {
  const auto& names = filter_.samples;
  return names.empty() || std::ranges::count(names, sample.name) > 0 ||
         std::ranges::count(names, sample.haul) > 0;
}

bool WaterFilter::takes(const Whereabouts& where) const {
  return within(where.time, time_from_, time_to_) &&
         within(where.depth_m, filter_.depth_from_m, filter_.depth_to_m);
}

Whereabouts whereabouts_of(const SampleRecord& sample) {
  std::optional<double> depth_m = sample.depth_from_m ? sample.depth_from_m : sample.depth_to_m;
  if (depth_m) depth_m = (*depth_m + sample.depth_to_m.value_or(*depth_m)) / 2;
  return {sample.time, depth_m, sample.latitude, sample.longitude};
}

Whereabouts inherit(const Whereabouts& own, const Whereabouts& outer) {
  const auto either = [&](auto field) { return own.*field ? own.*field : outer.*field; };
  return {either(&Whereabouts::time), either(&Whereabouts::depth_m), either(&Whereabouts::latitude),
          either(&Whereabouts::longitude)};
}

std::optional<double> SelectedObject::to_um(double length_px) const {
  if (!sample->pixel_size_um || std::isnan(length_px)) return std::nullopt;
  return length_px * *sample->pixel_size_um;
}

std::optional<double> SelectedObject::esd_um() const {
  return shape ? to_um(shape->esd_px()) : std::nullopt;
}

void select_objects(const Dataset& dataset, const ObjectFilter& filter,
                    const std::function<void(const SelectedObject&)>& visit) {
  // Both walk indexes in the order wanted, so SQLite never has to sort a whole sample.
  const std::string in_frames =
      fmt::format(kSelect, "frames f CROSS JOIN objects o ON o.frame_id = f.id",
                  "f.sample_id = ?1 ORDER BY f.position, f.id, o.id");
  const std::string without_frames =
      fmt::format(kSelect, "objects o INDEXED BY objects_by_sample LEFT JOIN frames f ON 0",
                  "o.sample_id = ?1 AND o.frame_id IS NULL ORDER BY o.id");
  const auto taxa = live_taxa(dataset);
  const auto labels = labels_at_or_below(dataset, filter.labels);
  const WaterFilter water(filter);
  SelectedObject object;
  for (const SampleRecord& sample : read_samples(dataset)) {
    if (!water.takes(sample) || (sample.status != kStatusOk && !filter.include_left_out)) continue;
    if ((filter.size_from_um || filter.size_to_um) && !sample.pixel_size_um) {
      throw FileError(dataset.file(),
                      "sample {} has no pixel size, so it cannot be filtered by size", sample.name);
    }
    object.sample = &sample;
    object.sample_id = sample.id;
    for (const std::string& sql : {in_frames, without_frames}) {
      for (Query query(dataset, sql, sample.id, filter.include_left_out); query.next();) {
        read_measurements(query, object);
        read_label(query, taxa, filter.min_score, object);
        if (water.takes(object.where) && passes(filter, object) &&
            (labels.empty() || labels.contains(object.label))) {
          visit(object);
        }
      }
    }
  }
}

}  // namespace fulmar
