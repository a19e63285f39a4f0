#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fulmar/store/rows.h"

namespace fulmar {

// What a source says that an object is.
struct ImportedLabel {
  std::optional<RowId> taxon_id;
  std::string status;  // validated, dubious, discarded or predicted
  std::string person;  // For a prediction, the program that made it.
  std::optional<UnixTime> time;
  std::optional<double> score;
};

// Puts labels and predictions from outside on objects, new and known.
class LabelWriter {
 public:
  explicit LabelWriter(Dataset& dataset) : dataset_(dataset) {}

  // `lineage` names its ancestors, the root first. A taxon keeps a parent that it already has. If
  // one source gives a name two parents, the second is a homonym and becomes "name<parent".
  [[nodiscard]] RowId taxon(std::string_view name,
                            const std::vector<std::string_view>& lineage = {});

  // Records that a program looked for a class, so that not finding it is a true zero.
  RowId looked_for(const std::string& program, RowId taxon_id);

  void add(RowId object_id, const ImportedLabel& label);

  // Adds a label only if it is news: not the one in force, not one that has since been corrected,
  // and not older than the one in force. A prediction yields to any other program's.
  bool update(RowId object_id, const ImportedLabel& label);

  // After a rollback, the rows that it remembers may be gone.
  void forget();

 private:
  RowId child_of(std::optional<RowId> parent, std::string_view parent_name, std::string_view name);
  [[nodiscard]] bool is_news(RowId object_id, const ImportedLabel& label) const;

  Dataset& dataset_;
  std::map<std::string, RowId> taxa_;           // By name and lineage.
  std::map<RowId, std::string> parents_given_;  // In this import.
  std::map<std::pair<std::string, RowId>, RowId> models_;
};

}  // namespace fulmar
