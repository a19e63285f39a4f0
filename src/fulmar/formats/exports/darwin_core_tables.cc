#include "fulmar/formats/exports/darwin_core_tables.h"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "fulmar/formats/zip_writer.h"

namespace fulmar {
namespace {

const std::string kDarwinTerms = "http://rs.tdwg.org/dwc/terms/";
const std::string kObisTerms = "http://rs.iobis.org/obis/terms/";

}  // namespace

DarwinCoreTable::DarwinCoreTable(Export& run, std::string name, std::string row_type)
    : name_(std::move(name)),
      row_type_(std::move(row_type)),
      path_(run.scratch(name_)),
      file_(path_) {}

// As GBIF's own tool writes them: no quotes, and so no tabs or line ends within a cell.
void DarwinCoreTable::add(const Row& row) {
  std::string line;
  if (terms_.empty()) {
    for (const auto& [term, cell] : row) line += terms_.emplace_back(term) + '\t';
    line.back() = '\n';
  }
  for (const auto& [term, cell] : row) {
    std::string text = guard_formula(cell.text());
    std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
    line += text + '\t';
  }
  line.back() = '\n';
  file_.stream() << line;
}

DarwinCoreArchive::DarwinCoreArchive(Export& run)
    : events(run, "event.txt", kDarwinTerms + "Event"),
      occurrences(run, "occurrence.txt", kDarwinTerms + "Occurrence"),
      measurements(run, "extendedmeasurementorfact.txt", kObisTerms + "ExtendedMeasurementOrFact") {
}

void DarwinCoreArchive::write(const Path& file, std::string_view eml) {
  ZipWriter zip(file);
  pugi::xml_document meta;
  pugi::xml_node archive = meta.append_child("archive");
  archive.append_attribute("xmlns") = "http://rs.tdwg.org/dwc/text/";
  archive.append_attribute("metadata") = "eml.xml";
  for (DarwinCoreTable* table : {&events, &occurrences, &measurements}) {
    table->file_.close();
    if (table->terms_.empty()) continue;
    zip.add_file(table->name_, table->path_);
    pugi::xml_node node = archive.append_child(table == &events ? "core" : "extension");
    node.append_attribute("encoding") = "UTF-8";
    node.append_attribute("fieldsTerminatedBy") = "\\t";
    node.append_attribute("linesTerminatedBy") = "\\n";
    node.append_attribute("fieldsEnclosedBy") = "";
    node.append_attribute("ignoreHeaderLines") = 1;
    node.append_attribute("rowType") = table->row_type_;
    node.append_child("files").append_child("location").text().set(table->name_);
    node.append_child(table == &events ? "id" : "coreid").append_attribute("index") = 0;
    // An extension's first column is its link to the event, and no field of its own.
    for (std::size_t index = table == &events ? 0 : 1; index < table->terms_.size(); ++index) {
      const std::string& term = table->terms_[index];
      const bool is_obis = term.starts_with("measurement") && term.ends_with("ID");
      pugi::xml_node field = node.append_child("field");
      field.append_attribute("index") = index;
      field.append_attribute("term") = (is_obis ? kObisTerms : kDarwinTerms) + term;
    }
  }
  std::ostringstream text;
  meta.save(text, "  ");
  zip.add_bytes("meta.xml", text.view());
  zip.add_bytes("eml.xml", eml);
  zip.close();
}

}  // namespace fulmar
