#pragma once

// The zip of a Darwin Core Archive with an event core, whose two extensions point at the event.

#include "fulmar/formats/exports/export.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {

// The first row's terms become the columns. Every row starts with eventID.
class DarwinCoreTable {
 public:
  using Row = std::vector<std::pair<std::string_view, Cell>>;

  DarwinCoreTable(Export& run, std::string name, std::string row_type);
  void add(const Row& row);

 private:
  friend class DarwinCoreArchive;

  std::string name_;
  std::string row_type_;
  Path path_;
  OutputFile file_;
  std::vector<std::string> terms_;
};

class DarwinCoreArchive {
 public:
  explicit DarwinCoreArchive(Export& run);
  void write(const Path& file, std::string_view eml);

  DarwinCoreTable events;
  DarwinCoreTable occurrences;
  DarwinCoreTable measurements;
};

}  // namespace fulmar
