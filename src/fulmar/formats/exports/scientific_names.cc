#include "fulmar/formats/exports/scientific_names.h"

#include <algorithm>

#include "fulmar/core/text.h"
#include "fulmar/store/taxonomy.h"
#include "fulmar/traits/taxon_words.h"

namespace fulmar {
namespace {

// Without what tells homonyms apart, as in "Ctenophora (genus)" and "Ctenophora<Metazoa".
std::string bare(const std::string& name) {
  const std::string front = name.substr(0, name.find('<'));
  return front.ends_with(')') ? front.substr(0, front.rfind(" (")) : front;
}

bool looks_scientific(const std::string& name) {
  constexpr std::array kVague{"egg",    "eggs",  "marine",       "multiple", "other",
                              "others", "trash", "unidentified", "unknown"};
  const std::string first_word = to_lower(name.substr(0, name.find(' ')));
  return name.size() > 2 && name[0] >= 'A' && name[0] <= 'Z' &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz ", 1) == std::string::npos &&
         std::ranges::count(kVague, first_word) == 0 && !is_no_organism({&name, 1});
}

std::map<std::string, ScientificName> names_where(const Survey& survey,
                                                  bool (*is_named)(const TaxonRecord&)) {
  std::map<std::string, ScientificName> names;
  for (const Dataset& dataset : survey.datasets()) {
    const TaxonTree tree(dataset);
    for (const auto& [id, taxon] : tree.taxa()) {
      ScientificName found;
      std::map<std::string, std::string> classification;
      for (const TaxonRecord* step : tree.lineage(id)) {
        if (!step->rank.empty()) classification[step->rank] = bare(step->name);
        // A label that shares its parent's id is that taxon under a nickname.
        if (!is_named(*step) || (step->aphia_id && step->aphia_id == found.aphia_id)) continue;
        if (!found.name.empty()) found.keys_above.insert(found.key());
        found = {bare(step->name), step->aphia_id, step->rank, classification, found.keys_above};
      }
      if (found.name.empty()) continue;
      const auto [known, is_new] = names.emplace(taxon.name, found);
      if (!is_new && known->second.key() != found.key()) {
        throw FileError(dataset.file(), "{} is {} here and {} in an earlier dataset", taxon.name,
                        found.key(), known->second.key());
      }
    }
  }
  return names;
}

}  // namespace

std::string ScientificName::lsid() const {
  return aphia_id ? fmt::format("urn:lsid:marinespecies.org:taxname:{}", *aphia_id) : "";
}

std::map<std::string, ScientificName> matched_names(const Survey& survey) {
  return names_where(survey, [](const TaxonRecord& taxon) { return taxon.aphia_id.has_value(); });
}

std::map<std::string, ScientificName> plausible_names(const Survey& survey) {
  return names_where(survey,
                     [](const TaxonRecord& taxon) { return looks_scientific(bare(taxon.name)); });
}

}  // namespace fulmar
