#include "fulmar/formats/instruments/ifcb_bin.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <regex>

#include "fulmar/core/text.h"
#include "fulmar/formats/table/layout.h"
#include "fulmar/formats/table/records.h"

namespace fulmar {
namespace {

constexpr int kMaxCameraPx = 10000;

AdcLine read_line(const TableReader& table, int version, std::size_t full_width) {
  const std::size_t x_column = version == 1 ? 9 : 13;
  if (table.width() < std::max(x_column + 5, full_width)) throw table.error("it is cut short");
  AdcLine line{table.line()};
  for (std::size_t column = 0; column < table.width(); ++column) {
    const bool is_needed = column < 2 || (column >= x_column && column < x_column + 5);
    line.values.push_back(is_needed ? table.required_number(column)
                                    : table.number_if_any(column).value_or(NAN));
  }
  const auto box = std::span(line.values).subspan(x_column, 5);
  if (box[2] == 0 || box[3] == 0) return line;
  if (std::ranges::any_of(box.first(4), [](double px) { return std::abs(px) > kMaxCameraPx; }) ||
      box[2] < 1 || box[3] < 1 || box[4] < 0 || box[4] > 1e15) {
    throw table.error("its box or start byte is impossible");
  }
  line.box = cv::Rect(box[0], box[1], box[2], box[3]);
  line.start_byte = box[4];
  return line;
}

cv::Mat image_of(const AdcLine& line, std::string_view roi) {
  const std::size_t end = line.start_byte + line.box.area();
  if (end > roi.size()) {
    throw Error("the image ends at byte {}, but the .roi file has only {}", end, roi.size());
  }
  cv::Mat image(line.box.size(), CV_8U);
  roi.copy(image.ptr<char>(), image.total(), line.start_byte);
  return image;
}

// The mean of the real pixels that border the gap. The outermost rows and columns of that border
// repeat their inner neighbours, as in pyifcb.
double infill_level(const cv::Mat& image, const cv::Mat& gap) {
  const cv::Mat cross = cv::getStructuringElement(cv::MORPH_CROSS, {3, 3});
  cv::Mat grown, inner;
  cv::dilate(gap, grown, cross);
  cv::erode(grown, inner, cross, {-1, -1}, 1, cv::BORDER_CONSTANT, 0);
  cv::Mat border = grown & ~inner;
  border.col(1).copyTo(border.col(0));
  border.col(border.cols - 2).copyTo(border.col(border.cols - 1));
  border.row(1).copyTo(border.row(0));
  border.row(border.rows - 2).copyTo(border.row(border.rows - 1));
  border &= ~gap;
  return std::nearbyint(cv::sum(image & border)[0] / std::max(1, cv::countNonZero(border)));
}

bool are_one_object(const AdcLine& first, const AdcLine& second) {
  constexpr int kLeastOverlapPx = 2;
  const cv::Rect &a = first.box, &b = second.box;
  return first.values[0] == second.values[0] &&
         std::min({a.br().x - b.x, b.br().x - a.x, a.br().y - b.y, b.br().y - a.y}) >
             kLeastOverlapPx;
}

}  // namespace

std::optional<IfcbName> parse_ifcb_name(const std::string& stem) {
  static const std::regex first(R"(IFCB(\d{1,4})_(\d{4})_(\d{3})_(\d\d)(\d\d)(\d\d))");
  static const std::regex second(R"(D\d{8}T\d{6}_IFCB(\d{1,4}))");
  std::smatch match;
  const auto field = [&](int index) { return std::stoi(match[index]); };
  if (std::regex_search(stem, match, first)) {
    const double seconds = field(4) * 3600 + field(5) * 60 + field(6);
    return IfcbName{1, field(1), utc_time(field(2), 1, 1) + (field(3) - 1) * 86400 + seconds};
  }
  if (!std::regex_search(stem, match, second)) return std::nullopt;
  const auto time = time_in_name(match.str());
  return time ? std::optional(IfcbName{2, field(1), *time}) : std::nullopt;
}

std::string_view IfcbBin::field(std::string_view key) const {
  const auto found = std::ranges::find_if(
      header, [&](const auto& entry) { return answers_to(entry.first, "", key); });
  return found == header.end() ? std::string_view() : found->second;
}

std::map<std::string, std::string> parse_ifcb_header(std::string_view text) {
  static const std::regex running(R"(run time = ([\d.]+) s\s+inhibit time = ([\d.]+))");
  std::map<std::string, std::string> header;
  std::vector<std::string> quoted;
  for (RecordScanner lines(table_in_bytes("header", std::string(text)), kWholeLines, 0);
       lines.next();) {
    std::string line(lines.cells()[0].substr(0, 1000));
    if (std::smatch match; std::regex_search(line, match, running)) {
      header["runTime"] = match[1];
      header["inhibitTime"] = match[2];
    } else if (line.starts_with('"')) {
      std::erase(line, '"');
      quoted.push_back(line);
    } else if (const auto colon = line.find(':'); colon != std::string::npos) {
      header[line.substr(0, colon)] = trim(std::string_view(line).substr(colon + 1));
    }
  }
  // Version 1 ends with a line of names and a line of values.
  if (quoted.size() < 2) return header;
  const auto names = split(quoted[quoted.size() - 2], ' '), values = split(quoted.back(), ',');
  for (std::size_t index = 0; index < names.size() && names.size() == values.size(); ++index) {
    header.emplace(names[index], values[index]);
  }
  return header;
}

std::vector<AdcLine> read_adc(const TableSource& source, int version, Problems& problems) {
  std::vector<AdcLine> lines;
  for (TableReader table(source, {.has_header = false, .separator = ','}); table.next();) {
    try {
      lines.push_back(read_line(table, version, lines.empty() ? 0 : lines[0].values.size()));
    } catch (const FileError& error) {
      problems.add("damaged_rows", fmt::format("{}; the line is left out", error.what()));
    }
  }
  return lines;
}

std::vector<IfcbTarget> targets_of(const IfcbBin& bin) {
  std::vector<IfcbTarget> targets;
  const AdcLine* previous = nullptr;
  for (const AdcLine& line : bin.lines) {
    if (line.box.empty()) continue;
    if (bin.name.version != 1 || previous == nullptr || !are_one_object(*previous, line)) {
      targets.push_back({line});
    } else if (!targets.back().second) {
      targets.back().second = line;
    }
    previous = &line;
  }
  return targets;
}

cv::Mat pixels_of(const IfcbTarget& target, std::string_view roi) {
  if (!target.second) return image_of(target.first, roi);
  const cv::Rect whole = target.box();
  cv::Mat image(whole.size(), CV_8U, cv::Scalar(0)), gap(whole.size(), CV_8U, cv::Scalar(255));
  for (const AdcLine* part : {&target.first, &*target.second}) {
    image_of(*part, roi).copyTo(image(part->box - whole.tl()));
    gap(part->box - whole.tl()) = 0;
  }
  if (std::min(whole.width, whole.height) > 1) image.setTo(infill_level(image, gap), gap);
  return image;
}

}  // namespace fulmar
