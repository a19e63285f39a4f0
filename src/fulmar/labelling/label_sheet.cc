#include "fulmar/labelling/label_sheet.h"

#include <algorithm>
#include <map>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/labelling/object_names.h"
#include "fulmar/store/object_scan.h"

namespace fulmar {
namespace {

using Verdict = std::tuple<std::string, std::string, std::string>;  // Label, status and picked.

std::string cell(const TableReader& table, Column column) {
  return is_missing(table.text(column)) ? "" : std::string(table.text(column));
}

}  // namespace

LabelSheet read_label_sheet(const Dataset& dataset, TableSource source) {
  TableReader table(std::move(source), {.expected = {"id", "label", "status", "tags", "file"}});
  const Column id = table.require({"id", "object_id", "object", "file", "source", "name", "image"});
  const Column label = table.find({"label", "taxon", "class", "category"});
  const Column status = table.find({"status"});
  const Column picked = table.find({"picked"});
  const std::array tags{table.find({"without_tags", "without_tag"}), table.find({"tags", "tag"})};
  if (!label && !status && !tags[0] && !tags[1]) (void)table.require({"label"});

  ObjectNames names(dataset);
  const LiveTaxa taxa(dataset);
  LabelSheet sheet;
  std::map<RowId, Verdict> verdicts;
  std::map<std::pair<std::string, RowId>, bool> tagged;
  while (table.next()) {
    const std::string name = cell(table, label);
    std::string word = to_lower(cell(table, status));
    if (name.empty() && word.empty() && cell(table, tags[0]).empty() &&
        cell(table, tags[1]).empty()) {
      ++sheet.empty_rows;
      continue;
    }
    RowId object = 0;
    bool is_given = !name.empty() || !word.empty();
    try {
      object = names.require(table.text(id));
      if (!word.empty() && word != "withdrawn") {
        const LabelStatus stated = status_named(word);
        const LabelInForce shown = label_in_force(read_label_facts(dataset, {object})[0]);
        const bool same_label = name.empty() || class_key(name) == class_key(taxa.name(shown));
        if (!is_by_person(stated) && !same_label) {
          throw Error(
              "the status is {}, but the label is not the dataset's; to give it, make the "
              "status validated",
              word);
        }
        is_given = is_by_person(stated) && (!same_label || stated != shown.status);
      }
    } catch (const Error& error) {
      throw table.error("{}", error.what());
    }
    if (is_given) {
      const std::string way = to_lower(cell(table, picked));
      const Verdict verdict(name, word.empty() ? "validated" : word, way.empty() ? "eye" : way);
      const Verdict& first = verdicts.try_emplace(object, verdict).first->second;
      if (class_key(std::get<0>(first)) != class_key(name) ||
          std::get<1>(first) != std::get<1>(verdict)) {
        throw table.error("{} was given another label further up", table.text(id));
      }
    }
    for (const bool present : {false, true}) {
      std::string list = cell(table, tags[present ? 1 : 0]);
      std::ranges::replace(list, ',', ';');
      for (const std::string_view tag : split(list, ';')) {
        if (tag.empty()) continue;
        if (tagged.try_emplace({std::string(tag), object}, present).first->second != present) {
          throw table.error("{} is both with and without {}", table.text(id), tag);
        }
      }
    }
  }
  std::map<Verdict, std::vector<RowId>> by_verdict;
  for (const auto& [object, verdict] : verdicts) by_verdict[verdict].push_back(object);
  for (auto& [verdict, objects] : by_verdict) {
    const auto& [name, word, way] = verdict;
    sheet.labels.push_back({std::move(objects), {}, name, word, way});
  }
  std::map<std::pair<std::string, bool>, std::vector<RowId>> by_tag;
  for (const auto& [key, present] : tagged) by_tag[{key.first, present}].push_back(key.second);
  for (auto& [key, objects] : by_tag)
    sheet.tags.push_back({std::move(objects), key.first, key.second});
  return sheet;
}

}  // namespace fulmar
