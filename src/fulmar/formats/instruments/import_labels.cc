#include "fulmar/formats/instruments/import_labels.h"

#include <fmt/ranges.h>

namespace fulmar {

RowId LabelWriter::child_of(std::optional<RowId> parent, std::string_view parent_name,
                            std::string_view name) {
  if (!parent) return taxon_named(dataset_, name);
  // EcoTaxa has written homonyms both ways.
  const std::string homonym = fmt::format("{}<{}", name, parent_name);
  if (const auto id = dataset_.value<RowId>("SELECT id FROM taxa WHERE name IN (?, ?)", homonym,
                                            fmt::format("{} ({})", name, parent_name))) {
    return *id;
  }
  RowId id = taxon_named(dataset_, name);
  if (parents_given_.try_emplace(id, parent_name).first->second != parent_name) {
    id = taxon_named(dataset_, homonym);
  }
  dataset_.execute(
      R"(
      WITH RECURSIVE above(id) AS (
        SELECT ?1 UNION SELECT parent_id FROM taxa JOIN above USING (id) WHERE parent_id NOT NULL)
      UPDATE taxa SET parent_id = ?1
      WHERE id = ?2 AND parent_id IS NULL AND merged_into IS NULL AND id NOT IN above)",
      dataset_.value<RowId>("SELECT coalesce(merged_into, id) FROM taxa WHERE id = ?", parent), id);
  return id;
}

RowId LabelWriter::taxon(std::string_view name, const std::vector<std::string_view>& lineage) {
  const std::string key = fmt::format("{}\n{}", name, fmt::join(lineage, "\n"));
  if (const auto known = taxa_.find(key); known != taxa_.end()) return known->second;
  std::optional<RowId> parent;
  std::string_view parent_name;
  for (const std::string_view ancestor : lineage) {
    if (ancestor.empty()) continue;
    parent = child_of(parent, parent_name, ancestor);
    parent_name = ancestor;
  }
  return taxa_[key] = child_of(parent, parent_name, name);
}

RowId LabelWriter::looked_for(const std::string& program, RowId taxon_id) {
  RowId& model_id = models_[{program, taxon_id}];
  if (model_id != 0) return model_id;
  const auto name = dataset_.value<std::string>("SELECT name FROM taxa WHERE id = ?", taxon_id);
  return model_id = save_model(dataset_, program, program, {*name}).id;
}

void LabelWriter::add(RowId object_id, const ImportedLabel& label) {
  if (label.status == "predicted") {
    save_prediction(dataset_, object_id, looked_for(label.person, *label.taxon_id), label.taxon_id,
                    label.score);
  } else {
    add_label(dataset_,
              {object_id, label.taxon_id, label.status, label.person, "import", label.time});
  }
}

bool LabelWriter::is_news(RowId object_id, const ImportedLabel& label) const {
  if (label.status == "predicted") {
    return !dataset_.value<int>(R"(
        SELECT 1 FROM objects o JOIN models m ON m.id = o.model_id
        LEFT JOIN predictions p ON p.object_id = o.id AND p.model_id = m.id
        WHERE o.id = ? AND (m.sha256 != ? OR p.taxon_id = ?))",
                                object_id, label.person, label.taxon_id);
  }
  // Annotation times come without a zone, and at times without a time of day.
  constexpr double kClockDoubtS = 2 * 86400;
  Query history(dataset_, R"(
      SELECT status = ?1 AND (SELECT coalesce(merged_into, id) FROM taxa WHERE id = taxon_id) IS
                             (SELECT coalesce(merged_into, id) FROM taxa WHERE id = ?2), time
      FROM labels WHERE object_id = ?3 ORDER BY id DESC)",
                label.status, label.taxon_id, object_id);
  std::optional<UnixTime> in_force_since;
  for (bool in_force = true; history.next(); in_force = false) {
    const bool is_same = history.get<bool>();
    const auto time = history.get<std::optional<UnixTime>>();
    if (in_force) in_force_since = time;
    if (is_same && (in_force || label.time <= time || label.time < in_force_since)) return false;
    if (in_force && !is_same && label.time && *label.time + kClockDoubtS < time) return false;
  }
  return true;
}

bool LabelWriter::update(RowId object_id, const ImportedLabel& label) {
  if (!is_news(object_id, label)) return false;
  add(object_id, label);
  return true;
}

void LabelWriter::forget() {
  taxa_.clear();
  parents_given_.clear();
  models_.clear();
}

}  // namespace fulmar
