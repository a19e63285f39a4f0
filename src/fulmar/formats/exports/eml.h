#pragma once

#include "fulmar/formats/exports/events.h"

namespace fulmar {

// The metadata of a Darwin Core Archive, in GBIF's profile of EML 2.1.1. Coverage and method come
// from the data; what only the publisher knows is marked.
[[nodiscard]] std::string eml_for(Export& run, const std::vector<const Event*>& events,
                                  const std::set<std::string>& taxa);

}  // namespace fulmar
