#pragma once

#include <string_view>
#include <vector>

#include "fulmar/formats/instruments/readers.h"

namespace fulmar {

struct SourceFormat {
  std::string_view name;
  void (*read)(const Path&, const Companions&, Importer&);
  bool attaches = false;  // It says more about samples, and brings no objects.
};

struct Source {
  Path file;
  const SourceFormat* format = nullptr;
};

// The sources among these files, by their names and first lines, in the order to read them in.
// With `any_table`, a table of no other kind is taken for a sample sheet or a sensor log.
[[nodiscard]] std::vector<Source> recognise_sources(const std::vector<Path>& files, bool any_table);

}  // namespace fulmar
