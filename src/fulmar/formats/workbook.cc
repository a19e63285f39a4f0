#include "fulmar/formats/workbook.h"

#include <pugixml.hpp>
#include <sstream>

#include "fulmar/core/table.h"
#include "fulmar/formats/instruments/archive.h"

namespace fulmar {
namespace {

constexpr std::int64_t kMostBytes = 100'000'000;
constexpr std::size_t kMostColumns = 1000;

// Text with several styles comes in several pieces.
std::string text_in(pugi::xml_node node) {
  std::string text = node.child_value("t");
  for (const pugi::xml_node piece : node.children("r")) text += piece.child_value("t");
  return text;
}

// Of a cell's address, such as AB12. Empty cells are not stored.
std::size_t column_of(std::string_view address, std::size_t next) {
  std::size_t number = 0;
  for (const char letter : address.substr(0, 3)) {
    if (letter >= 'A' && letter <= 'Z') number = 26 * number + (letter - 'A' + 1);
  }
  return number > 0 ? number - 1 : next;
}

}  // namespace

TableSource table_in_file_or_workbook(const Path& file) {
  if (extension_of(file) == ".xls")
    throw FileError(file, "is an old Excel file; save it as .xlsx or CSV");
  if (extension_of(file) != ".xlsx") return table_in_file(file);
  const StagedOutput folder(std::filesystem::temp_directory_path() / "fulmar-workbook", true);
  std::int64_t bytes_left = kMostBytes;
  Progress silent;
  try {
    unpack(file, folder.path(), bytes_left, silent);
  } catch (const FileError&) {
    throw FileError(file, "is no workbook, is damaged, or holds over 100 MB; save it as CSV");
  }
  pugi::xml_document sheet;
  pugi::xml_document strings;
  if (!sheet.load_file((folder.path() / "xl/worksheets/sheet1.xml").c_str())) {
    throw FileError(file, "has no first sheet that can be read");
  }
  strings.load_file((folder.path() / "xl/sharedStrings.xml").c_str());
  std::vector<std::string> shared;
  for (const pugi::xml_node item : strings.child("sst").children("si"))
    shared.push_back(text_in(item));
  std::ostringstream table;
  for (const pugi::xml_node row : sheet.child("worksheet").child("sheetData").children("row")) {
    std::vector<Cell> cells;
    for (const pugi::xml_node cell : row.children("c")) {
      const std::size_t column = column_of(cell.attribute("r").value(), cells.size());
      const std::string_view type = cell.attribute("t").value();
      const std::size_t index = cell.child("v").text().as_uint();
      if (column >= kMostColumns) throw FileError(file, "has more than {} columns", kMostColumns);
      if (type == "s" && index >= shared.size())
        throw FileError(file, "is damaged: a text is missing");
      cells.resize(std::max(cells.size(), column + 1));
      cells[column] =
          type == "s" ? shared[index] : text_in(cell.child("is")) + cell.child_value("v");
    }
    CsvWriter(table, '\t').row(cells);
    if (table.tellp() > kMostBytes)
      throw FileError(file, "holds more than {} bytes of text", kMostBytes);
  }
  return table_in_bytes(file, std::move(table).str());
}

}  // namespace fulmar
