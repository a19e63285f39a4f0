#include "fulmar/store/tags.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "fulmar/core/class_names.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

std::vector<TagVerdict> peoples_verdicts(const Dataset& dataset, std::string_view tag) {
  std::vector<TagVerdict> verdicts;
  for (Query query(dataset, "SELECT object_id, present FROM tags WHERE tag = ? ORDER BY 1, id",
                   tag);
       query.next();) {
    const auto id = query.get<RowId>();
    if (!verdicts.empty() && verdicts.back().object_id == id) verdicts.pop_back();
    if (const auto present = query.get<std::optional<int>>()) {
      verdicts.push_back({id, *present != 0, true});
    }
  }
  return verdicts;
}

std::vector<TagVerdict> models_verdicts(const Dataset& dataset, std::string_view tag,
                                        bool present) {
  std::vector<TagVerdict> verdicts;
  for (Query query(dataset,
                   "SELECT object_id FROM tag_predictions WHERE tag = ? AND (score >= 0.5) = ? "
                   "ORDER BY 1",
                   tag, present);
       query.next();) {
    verdicts.push_back({query.get<RowId>(), present});
  }
  return verdicts;
}

std::vector<TagVerdict> filled_in(const std::vector<TagVerdict>& first,
                                  const std::vector<TagVerdict>& second) {
  std::vector<TagVerdict> both;
  std::ranges::set_union(first, second, std::back_inserter(both), {}, &TagVerdict::object_id,
                         &TagVerdict::object_id);
  return both;
}

}  // namespace

std::vector<std::string> tag_names(const Dataset& dataset) {
  std::set<std::string> names;
  for (const char* sql : {"SELECT min(tag) FROM tags WHERE tag > coalesce(?, '')",
                          "SELECT min(tag) FROM tag_predictions WHERE tag > coalesce(?, '')"}) {
    for (std::optional<std::string> name = ""; (name = dataset.value<std::string>(sql, *name));) {
      names.insert(*name);
    }
  }
  return {names.begin(), names.end()};
}

std::optional<std::string> find_tag(const Dataset& dataset, std::string_view tag) {
  std::optional<std::string> found;
  for (const std::string& name : tag_names(dataset)) {
    if (name == tag || (!found && class_key(name) == class_key(tag))) found = name;
  }
  return found;
}

std::vector<TagVerdict> read_tag(const Dataset& dataset, std::string_view tag) {
  return filled_in(peoples_verdicts(dataset, tag), filled_in(models_verdicts(dataset, tag, true),
                                                             models_verdicts(dataset, tag, false)));
}

std::vector<RowId> objects_tagged(const Dataset& dataset, std::string_view tag) {
  std::vector<RowId> ids;
  for (const TagVerdict& verdict :
       filled_in(peoples_verdicts(dataset, tag), models_verdicts(dataset, tag, true))) {
    if (verdict.present) ids.push_back(verdict.object_id);
  }
  return ids;
}

std::map<std::string, TagVerdict> tags_of(const Dataset& dataset, RowId object_id) {
  std::map<std::string, TagVerdict> tags;
  for (Query query(dataset, R"(
         SELECT tag, score >= 0.5, 0, 0 FROM tag_predictions WHERE object_id = ?1 UNION ALL
         SELECT tag, present, 1, max(id) FROM tags WHERE object_id = ?1 GROUP BY tag)",
                   object_id);
       query.next();) {
    const auto tag = query.get<std::string>();
    if (const auto present = query.get<std::optional<int>>()) {
      tags[tag] = {object_id, *present != 0, query.get<bool>()};
    }
  }
  return tags;
}

std::vector<TagVerdict> tag_examples(const Dataset& dataset, std::string_view tag) {
  std::vector<TagVerdict> examples = peoples_verdicts(dataset, tag);
  if (!std::ranges::all_of(examples, &TagVerdict::present)) return examples;
  std::set<RowId> carriers;
  std::vector<std::pair<RowId, RowId>> untagged;  // Object and taxon.
  const auto sort_out = [&](const SelectedObject& object) {
    if (std::ranges::binary_search(examples, object.id, {}, &TagVerdict::object_id)) {
      carriers.insert(*object.taxon_id);
    } else if (!object.inferred) {
      untagged.emplace_back(object.id, *object.taxon_id);
    }
  };
  select_objects(dataset, {.statuses = {"validated"}, .include_left_out = true}, sort_out,
                 ObjectFields::kForCounting);
  std::ranges::sort(untagged);
  std::vector<TagVerdict> absent;
  for (const auto& [id, taxon] : untagged) {
    if (carriers.contains(taxon)) absent.push_back({id, false, true});
  }
  return filled_in(examples, absent);
}

}  // namespace fulmar
