#pragma once

// The tree of taxa in a dataset.
//
// Labels and predictions keep the taxon that they were given. A merge only points that taxon at
// another, and a rename is a merge into a new one. So old names go on working in imports, models
// and filters, and a merge can be undone.

#include <map>
#include <vector>

#include "fulmar/store/dataset.h"

namespace fulmar {

struct TaxonRecord {
  RowId id = 0;
  std::string name;
  std::optional<RowId> parent_id;
  std::optional<RowId> merged_into;
  std::string rank;  // In lower case.
  std::optional<std::int64_t> aphia_id;
  std::string extra;
};

// All taxa as they were when it was made.
class TaxonTree {
 public:
  explicit TaxonTree(const Dataset& dataset);

  [[nodiscard]] const std::map<RowId, TaxonRecord>& taxa() const { return taxa_; }

  // From the top of the tree down to the taxon, or to what it was merged into.
  [[nodiscard]] std::vector<const TaxonRecord*> lineage(RowId id) const;

 private:
  std::map<RowId, TaxonRecord> taxa_;
};

// Changes the tree and writes its history, within the caller's transaction. A change that changes
// nothing leaves no history. Throws FileError for a change that would break the tree.
class TaxonomyEditor {
 public:
  TaxonomyEditor(Dataset& dataset, std::string person)
      : dataset_(dataset), person_(std::move(person)) {}

  // Merges are followed. If no name matches exactly, letter case and `_` for a space do not count.
  [[nodiscard]] std::optional<TaxonRecord> find(std::string_view name) const;
  [[nodiscard]] TaxonRecord require(std::string_view name) const;
  [[nodiscard]] TaxonRecord at(RowId id) const;
  [[nodiscard]] bool is_at_or_below(RowId id, RowId ancestor) const;

  // The taxon of exactly this name, added if it is new.
  TaxonRecord add(std::string_view typed_name);

  void set_parent(RowId id, std::optional<RowId> parent_id);
  void set_rank(RowId id, std::string_view rank);
  // `authority` is aphia, or any other register's name. An empty value removes the id.
  void set_outside_id(RowId id, std::string_view authority, std::string_view value);
  void rename(RowId id, std::string_view typed_name);
  // The taxa below it move too.
  void merge(RowId id, RowId into);
  void unmerge(std::string_view typed_name);

  [[nodiscard]] std::int64_t changes() const { return changes_; }

 private:
  void record(std::string_view action, RowId id, std::string_view before, std::string_view after);
  void redirect(RowId id, RowId into);
  [[nodiscard]] std::string name_of(std::optional<RowId> id) const;

  Dataset& dataset_;
  std::string person_;
  std::int64_t changes_ = 0;
};

// Its ids in registers other than WoRMS, as in "ecotaxa=25828 gbif=203".
[[nodiscard]] std::string other_ids_of(const Dataset& dataset, RowId id);

}  // namespace fulmar
