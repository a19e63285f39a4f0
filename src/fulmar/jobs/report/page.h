#pragma once

// A report is one HTML file: the script from web/, and a JSON value for each section. The script
// shows the sections in web/src/report/sections.ts whose key it finds.

#include <functional>
#include <map>
#include <opencv2/core/mat.hpp>
#include <string>

#include "fulmar/core/files.h"
#include "fulmar/core/table.h"

namespace fulmar {

using ReportSections = std::map<std::string, std::string>;  // JSON by key.

void write_report_page(const Path& file, const std::string& title, const ReportSections& sections);

// Collects a table as {"columns": [...], "rows": [[...], ...]}, which `records` in
// web/src/components/table.ts turns into objects. Measures are rounded to keep the page small.
class ReportTable : public TableSink {
 public:
  // Looks up a cell of the row on offer by its column.
  using RowFilter = std::function<bool(const std::function<const Cell&(std::string_view)>&)>;

  // With no columns named, all are kept. Named ones that the table lacks are passed over.
  explicit ReportTable(std::vector<std::string> wanted = {}, RowFilter keep = {})
      : wanted_(std::move(wanted)), keep_(std::move(keep)) {}

  void columns(const std::vector<std::string>& names) override;
  void row(const std::vector<Cell>& cells) override;
  [[nodiscard]] std::string json() const;

 private:
  std::vector<std::string> wanted_;
  RowFilter keep_;
  std::vector<std::string> names_;
  std::vector<std::size_t> kept_;
  std::vector<std::string> rows_;
};

// From members that are JSON already.
[[nodiscard]] std::string json_object(const std::map<std::string, std::string>& members);

// A grey or RGB image in 8 bits, as a JPEG data URL.
[[nodiscard]] std::string image_url(const cv::Mat& image);

}  // namespace fulmar
