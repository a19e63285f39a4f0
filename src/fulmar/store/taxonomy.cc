#include "fulmar/store/taxonomy.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/class_names.h"
#include "fulmar/core/error.h"
#include "fulmar/core/text.h"
#include "fulmar/core/time.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

constexpr std::string_view kSelectTaxa =
    "SELECT id, name, parent_id, merged_into, rank, aphia_id, extra FROM taxa";

TaxonRecord read_taxon(Query& query) {
  TaxonRecord taxon;
  query.read(taxon.id, taxon.name, taxon.parent_id, taxon.merged_into, taxon.rank, taxon.aphia_id,
             taxon.extra);
  return taxon;
}

std::string checked_name(const Dataset& dataset, std::string_view typed_name) {
  std::string name = composed(trim(typed_name));
  if (name.empty() || name == kUnclassified || name == kTooSmall || name == "all") {
    throw FileError(dataset.file(), "a taxon cannot be called \"{}\"", name);
  }
  return name;
}

}  // namespace

TaxonTree::TaxonTree(const Dataset& dataset) {
  for (Query query(dataset, kSelectTaxa); query.next();) {
    TaxonRecord taxon = read_taxon(query);
    taxa_[taxon.id] = taxon;
  }
}

std::vector<const TaxonRecord*> TaxonTree::lineage(RowId id) const {
  std::vector<const TaxonRecord*> line;
  for (std::optional<RowId> next = id; next && line.size() < taxa_.size();
       next = line.back()->parent_id) {
    line.push_back(&taxa_.at(taxa_.at(*next).merged_into.value_or(*next)));
  }
  std::ranges::reverse(line);
  return line;
}

TaxonRecord TaxonomyEditor::at(RowId id) const {
  Query query(dataset_, std::string(kSelectTaxa) + " WHERE id = ?", id);
  if (!query.next()) throw FileError(dataset_.file(), "has no taxon number {}", id);
  return read_taxon(query);
}

std::optional<TaxonRecord> TaxonomyEditor::find(std::string_view name) const {
  auto id = dataset_.value<RowId>("SELECT coalesce(merged_into, id) FROM taxa WHERE name = ?",
                                  composed(trim(name)));
  if (!id) {
    id = dataset_.value<RowId>(
        "SELECT min(coalesce(merged_into, id)) FROM taxa "
        "WHERE class_key(name) = class_key(?) HAVING count(DISTINCT coalesce(merged_into, id)) = 1",
        name);
  }
  return id ? std::optional(at(*id)) : std::nullopt;
}

TaxonRecord TaxonomyEditor::require(std::string_view name) const {
  if (auto taxon = find(name)) return std::move(*taxon);
  throw FileError(dataset_.file(), "has no taxon \"{}\"; `fulmar taxonomy show` lists them", name);
}

bool TaxonomyEditor::is_at_or_below(RowId id, RowId ancestor) const {
  return dataset_
      .value<int>(R"(
        WITH RECURSIVE above(id) AS (SELECT ? UNION SELECT parent_id FROM taxa JOIN above USING (id))
        SELECT 1 FROM above WHERE id = ?)",
                  id, ancestor)
      .has_value();
}

std::string TaxonomyEditor::name_of(std::optional<RowId> id) const {
  return id ? at(*id).name : "";
}

void TaxonomyEditor::record(std::string_view action, RowId id, std::string_view before,
                            std::string_view after) {
  if (before == after) return;
  dataset_.execute(
      "INSERT INTO taxon_history (time, person, action, taxon_id, old_value, new_value) "
      "VALUES (?, ?, ?, ?, ?, ?)",
      std::floor(now()), person_, action, id, before, after);
  ++changes_;
}

TaxonRecord TaxonomyEditor::add(std::string_view typed_name) {
  const std::string name = checked_name(dataset_, typed_name);
  const bool is_new = !dataset_.value<RowId>("SELECT id FROM taxa WHERE name = ?", name);
  if (is_new) record("add", taxon_named(dataset_, name), "", name);
  return require(name);
}

void TaxonomyEditor::set_parent(RowId id, std::optional<RowId> parent_id) {
  if (parent_id && is_at_or_below(*parent_id, id)) {
    throw FileError(dataset_.file(), "{} cannot go under {}, which is itself or lies below it",
                    name_of(id), name_of(parent_id));
  }
  record("parent", id, name_of(at(id).parent_id), name_of(parent_id));
  dataset_.execute("UPDATE taxa SET parent_id = ? WHERE id = ?", parent_id, id);
}

void TaxonomyEditor::set_rank(RowId id, std::string_view rank) {
  const std::string word = to_lower(trim(rank));
  record("rank", id, at(id).rank, word);
  dataset_.execute("UPDATE taxa SET rank = ? WHERE id = ?", word, id);
}

void TaxonomyEditor::set_outside_id(RowId id, std::string_view authority, std::string_view value) {
  const std::string key = to_lower(trim(authority));
  if (key.empty() || key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != key.npos) {
    throw Error("a register's name is one word, such as gbif, not \"{}\"", authority);
  }
  value = trim(value);
  if (key != "aphia") {
    const std::string path = "$.ids." + key;
    const auto before =
        dataset_.value<std::string>("SELECT extra ->> ? FROM taxa WHERE id = ?", path, id);
    record(key + "_id", id, before.value_or(""), value);
    dataset_.execute(
        "UPDATE taxa SET extra = json_patch(coalesce(extra, '{}'), json_set('{}', ?, ?)) "
        "WHERE id = ?",
        path, value, id);
    return;
  }
  std::optional<std::int64_t> aphia_id;
  if (!value.empty()) {
    const auto number = parse_number(value.substr(value.rfind(':') + 1));  // Or a whole LSID.
    if (!number || *number < 1 || *number > 1e12 || *number != std::floor(*number)) {
      throw Error("\"{}\" is not an AphiaID, which is a whole number", value);
    }
    aphia_id = static_cast<std::int64_t>(*number);
  }
  const auto text = [](std::optional<std::int64_t> each) {
    return each ? std::to_string(*each) : "";
  };
  record("aphia_id", id, text(at(id).aphia_id), text(aphia_id));
  dataset_.execute("UPDATE taxa SET aphia_id = ? WHERE id = ?", aphia_id, id);
}

void TaxonomyEditor::redirect(RowId id, RowId into) {
  dataset_.execute("UPDATE taxa SET merged_into = ?2 WHERE ?1 IN (id, merged_into)", id, into);
  dataset_.execute("UPDATE taxa SET parent_id = ?2 WHERE parent_id = ?1", id, into);
}

void TaxonomyEditor::rename(RowId id, std::string_view typed_name) {
  const std::string new_name = checked_name(dataset_, typed_name);
  const TaxonRecord old = at(id);
  if (old.name == new_name) return;
  const auto owner =
      dataset_.value<RowId>("SELECT coalesce(merged_into, id) FROM taxa WHERE name = ?", new_name);
  if (owner && owner != id) {
    throw FileError(dataset_.file(),
                    "has a taxon \"{}\" already; `fulmar taxonomy merge` joins two", new_name);
  }
  const RowId renamed = taxon_named(dataset_, new_name);
  dataset_.execute(
      "UPDATE taxa SET (merged_into, parent_id, rank, aphia_id, extra) = (NULL, ?, ?, ?, ?) "
      "WHERE id = ?",
      old.parent_id, old.rank, old.aphia_id, old.extra, renamed);
  redirect(id, renamed);
  record("rename", id, old.name, new_name);
}

void TaxonomyEditor::merge(RowId id, RowId into) {
  if (id == into) throw FileError(dataset_.file(), "{} cannot be merged into itself", name_of(id));
  if (is_at_or_below(into, id)) set_parent(into, at(id).parent_id);
  std::vector<RowId> children;
  for (Query query(dataset_, "SELECT id FROM taxa WHERE parent_id = ? AND merged_into IS NULL", id);
       query.next();) {
    children.push_back(query.get<RowId>());
  }
  for (const RowId child : children) set_parent(child, into);
  redirect(id, into);
  record("merge", id, name_of(id), name_of(into));
}

void TaxonomyEditor::unmerge(std::string_view typed_name) {
  const std::string name = composed(trim(typed_name));
  const auto id =
      dataset_.value<RowId>("SELECT id FROM taxa WHERE name = ? AND merged_into IS NOT NULL", name);
  if (!id) throw FileError(dataset_.file(), "has no merged taxon \"{}\"", name);
  record("unmerge", *id, name_of(at(*id).merged_into), name);
  // What had been merged into it or renamed to it comes back with it, by the latest such step.
  dataset_.execute(R"(
    WITH RECURSIVE step(id, target) AS (
      SELECT taxon_id, new_value FROM taxon_history WHERE id IN (
        SELECT max(id) FROM taxon_history WHERE action IN ('merge', 'rename') GROUP BY taxon_id)),
    back(id) AS (
      SELECT ?1 UNION
      SELECT step.id FROM back JOIN taxa USING (id) JOIN step ON step.target = taxa.name
      JOIN taxa earlier ON earlier.id = step.id WHERE earlier.merged_into IS NOT NULL)
    UPDATE taxa SET merged_into = nullif(?1, id) WHERE id IN back)",
                   *id);
}

std::string other_ids_of(const Dataset& dataset, RowId id) {
  return dataset
      .value<std::string>(
          "SELECT group_concat(key || '=' || value, ' ') FROM taxa, json_each(extra, '$.ids') "
          "WHERE taxa.id = ?",
          id)
      .value_or("");
}

}  // namespace fulmar
