#pragma once

#include <map>

#include "fulmar/formats/exports/export.h"

namespace fulmar {

// What a label is to the registers of life.
struct ScientificName {
  std::string name;
  std::optional<std::int64_t> aphia_id;
  std::string rank;
  std::map<std::string, std::string> classification;  // By rank.
  std::set<std::string> keys_above;                   // The `key` of each taxon that it lies in.

  // Labels that share this are one taxon.
  [[nodiscard]] std::string key() const { return aphia_id ? std::to_string(*aphia_id) : name; }
  [[nodiscard]] std::string lsid() const;
};

// By label. A label without an AphiaID takes that of the nearest taxon above it; one with none
// above it, such as detritus, is absent.
[[nodiscard]] std::map<std::string, ScientificName> matched_names(const Survey& survey);

// For datasets that were never matched: the labels that are spelt as scientific names are.
[[nodiscard]] std::map<std::string, ScientificName> plausible_names(const Survey& survey);

}  // namespace fulmar
