#include "fulmar/training/class_groups.h"

#include "fulmar/core/class_names.h"
#include "fulmar/formats/table_reader.h"
#include "fulmar/store/survey_labels.h"

namespace fulmar {

ClassGroups::ClassGroups(const TrainOptions& options) {
  if (options.coarsen.empty()) return;
  if (std::filesystem::is_regular_file(options.coarsen)) {
    TableReader table(Path(options.coarsen), {.expected = {"class", "group", "name", "parent"}});
    const Column name = table.require({"class", "label", "name"});
    const Column group = table.require({"group", "parent"});
    while (table.next()) {
      if (table.text(group).empty()) continue;
      const auto [entry, added] = groups_.emplace(class_key(table.text(name)), table.text(group));
      if (class_key(entry->second) != class_key(table.text(group))) {
        throw table.error("{} is already in the group {}", table.text(name), entry->second);
      }
    }
  } else if (extension_of(options.data) == ".fulmar") {
    const SurveyLabels labels = survey_labels(Dataset(options.data), {}, options.coarsen);
    if (!labels.found.contains(options.coarsen)) {
      throw FileError(options.data, "its taxonomy has no rank {}, and there is no such table",
                      options.coarsen);
    }
    for (const auto& [label, shown] : labels.shown_as) groups_[class_key(label)] = shown;
  } else {
    throw FileError(options.coarsen,
                    "there is no such table of class,group; and only a dataset has ranks");
  }
}

const std::string& ClassGroups::group_of(const std::string& label) const {
  const auto found = groups_.find(class_key(label));
  return found == groups_.end() ? label : found->second;
}

}  // namespace fulmar
