#include "fulmar/store/survey_labels.h"

#include <algorithm>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

struct Node {
  std::string name;
  std::string rank;
  RowId parent = 0;
  RowId live = 0;  // Itself, or what it was merged into.
  bool looked_for = false;
};

// From the top of the tree down to the taxon.
std::vector<const Node*> lineage(const std::map<RowId, Node>& taxa, RowId id) {
  std::vector<const Node*> line;
  for (; id != 0 && line.size() < taxa.size(); id = line.back()->parent) {
    line.push_back(&taxa.at(taxa.at(id).live));
  }
  std::ranges::reverse(line);
  return line;
}

}  // namespace

SurveyLabels survey_labels(const Dataset& dataset, const std::vector<std::string>& wanted,
                           const std::string& level) {
  std::map<RowId, Node> taxa{{-1, {.name = std::string(kTooSmall), .live = -1}},
                             {-2, {.name = std::string(kUnclassified), .live = -2}},
                             {-3, {.name = std::string(kUnknownLabel), .live = -3}}};
  for (Query query(dataset, R"(
         SELECT id, name, rank, parent_id, coalesce(merged_into, id),
                id IN (SELECT taxon_id FROM model_taxa JOIN models m ON m.id = model_id
                       WHERE EXISTS (SELECT 1 FROM objects WHERE model_id = m.id)
                          OR NOT EXISTS (SELECT 1 FROM objects))
         FROM taxa)");
       query.next();) {
    Node& node = taxa[query.get<RowId>()];
    query.read(node.name, node.rank, node.parent, node.live, node.looked_for);
  }
  SurveyLabels labels;
  std::set<RowId> roots;
  for (const std::string& label : wanted) {
    for (const auto& [id, node] : taxa) {
      if (class_key(node.name) != class_key(label)) continue;
      roots.insert(node.live);
      labels.found.insert(label);
    }
  }
  for (const auto& [id, node] : taxa) {
    const std::vector<const Node*> line = lineage(taxa, id);
    const Node* shown = line.back();
    bool is_wanted = wanted.empty();
    for (std::size_t depth = 0; depth < line.size(); ++depth) {
      is_wanted |= roots.contains(line[depth]->live);
      if (!level.empty() &&
          (to_lower(line[depth]->rank) == to_lower(level) || std::to_string(depth + 1) == level)) {
        shown = line[depth];
        labels.found.insert(level);
      }
    }
    if (!is_wanted) continue;
    labels.shown_as[node.name] = shown->name;
    if (node.looked_for) labels.looked_for.insert(shown->name);
  }
  return labels;
}

}  // namespace fulmar
