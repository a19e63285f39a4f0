#include "fulmar/jobs/report/page.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>

#include "fulmar/core/time.h"
#include "fulmar/core/version.h"
#include "fulmar/store/pictures.h"

namespace fulmar {
namespace embedded {
std::string_view report_script();
std::string_view report_style();
}  // namespace embedded
namespace {

constexpr std::string_view kPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>fulmar report</title>
<link rel="icon" href="data:,">
<style>{}</style>
<body>
<noscript>This report draws its plots with JavaScript. It loads nothing from the network.</noscript>
<script type="application/json" id="report">{}</script>
<script>{}</script>
</body>
</html>
)";

std::string rounded_json(const Cell& cell, std::string_view column) {
  const bool is_place = column.ends_with("itude") || column.starts_with("depth_");
  const double* number = std::get_if<double>(&cell.value);
  return number != nullptr && !is_place ? fmt::format("{:.5g}", *number) : cell.json();
}

}  // namespace

void write_report_page(const Path& file, const std::string& title, const ReportSections& sections) {
  std::string data;
  for (const char letter : json_object({{"title", Cell(title).json()},
                                        {"version", Cell(version()).json()},
                                        {"written", Cell(format_time(now())).json()},
                                        {"sections", json_object(sections)}})) {
    // In JSON a "<" can only be inside a string, where it could close the script element.
    letter == '<' ? data += "\\u003c" : data += letter;
  }
  write_file(file, fmt::format(kPage, embedded::report_style(), data, embedded::report_script()));
}

void ReportTable::columns(const std::vector<std::string>& names) {
  names_ = names;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (wanted_.empty() || std::ranges::count(wanted_, names[index]) > 0) kept_.push_back(index);
  }
}

void ReportTable::row(const std::vector<Cell>& cells) {
  const auto cell_in = [&](std::string_view column) -> const Cell& {
    return cells.at(std::ranges::find(names_, column) - names_.begin());
  };
  if (keep_ && !keep_(cell_in)) return;
  std::vector<std::string> values;
  values.reserve(kept_.size());
  for (const std::size_t index : kept_) values.push_back(rounded_json(cells[index], names_[index]));
  rows_.push_back(fmt::format("[{}]", fmt::join(values, ",")));
}

std::string ReportTable::json() const {
  std::vector<std::string> names;
  names.reserve(kept_.size());
  for (const std::size_t index : kept_) names.push_back(Cell(names_[index]).json());
  return fmt::format(R"({{"columns":[{}],"rows":[{}]}})", fmt::join(names, ","),
                     fmt::join(rows_, ","));
}

std::string json_object(const std::map<std::string, std::string>& members) {
  std::vector<std::string> parts;
  parts.reserve(members.size());
  for (const auto& [key, json] : members) parts.push_back(Cell(key).json() + ":" + json);
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

std::string image_url(const cv::Mat& image) {
  const std::string jpeg = encode_jpeg(image, /*quality=*/88);
  std::vector<uchar> base64(jpeg.size() / 3 * 4 + 5);
  const int length =
      EVP_EncodeBlock(base64.data(), reinterpret_cast<const uchar*>(jpeg.data()), jpeg.size());
  return "data:image/jpeg;base64," + std::string(base64.begin(), base64.begin() + length);
}

}  // namespace fulmar
