#pragma once

// When "none seen" may be published as "absent".
//
// A taxon was looked for in an event if every object there was either put to a model that knows the
// taxon, or labelled by a person who, by --looked-for, would have named it. An event without
// objects goes by the rest of its sample. A filter on status, score or size could hide the taxon,
// so with one there are no absences.

#include "fulmar/ecology/binning.h"
#include "fulmar/formats/exports/scientific_names.h"

namespace fulmar {

class TaxonSearch {
 public:
  TaxonSearch(const Export& run, const Binning& binning);

  // These two are about the model whose prediction is in force.
  [[nodiscard]] bool trusts(const ExportedObject& object) const;
  [[nodiscard]] const std::string& model_name(const ExportedObject& object) const;

  // Every selected object of the event, with its taxon if its label is one.
  void add(std::size_t bin, const ExportedObject& object, const ScientificName* name);

  struct Absence {
    const ScientificName* name = nullptr;
    std::set<std::string> models;  // None if only people looked.
  };
  [[nodiscard]] std::vector<Absence> absences(
      std::size_t bin, const std::map<std::string, ScientificName>& names) const;

 private:
  struct Model {
    std::string name;
    bool trusted = false;
    std::set<std::string> labels;  // At the level asked for.
  };
  // Who looked at an object: a model, a person, both, or nobody.
  using Look = std::pair<const Model*, bool>;

  [[nodiscard]] const Model& model_of(const ExportedObject& object) const;

  const Binning& binning_;
  bool is_narrowed_;
  std::map<std::pair<const Dataset*, RowId>, Model> models_;
  std::set<std::string> people_labels_;
  std::vector<std::set<Look>> looks_by_bin_;
  std::map<int, std::set<Look>> looks_by_sample_;
  std::vector<std::set<std::string>>
      seen_;  // By bin: the keys of the taxa seen, and of those above.
};

}  // namespace fulmar
