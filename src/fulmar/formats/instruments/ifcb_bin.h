#pragma once

// The Imaging FlowCytobot writes a bin as three files with one stem: a header (.hdr), one line for
// each trigger or image (.adc), and the images' bytes end to end (.roi).

#include <map>
#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>
#include <vector>

#include "fulmar/formats/instruments/problems.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {

struct IfcbName {
  int version = 2;  // IFCB5_2012_028_081515 is version 1, D20130526T095207_IFCB013 version 2.
  int instrument = 0;
  UnixTime time = 0;
};

[[nodiscard]] std::optional<IfcbName> parse_ifcb_name(const std::string& stem);

struct AdcLine {
  std::size_t number = 0;  // The line's, from 1. It is the image's number too.
  std::vector<double> values;
  cv::Rect box;  // In the camera's frame. Empty for a trigger without an image.
  std::int64_t start_byte = 0;
};

struct IfcbBin {
  IfcbName name;
  std::map<std::string, std::string> header;
  std::vector<AdcLine> lines;

  // Software versions spell the keys differently, so only their letters count.
  [[nodiscard]] std::string_view field(std::string_view key) const;
};

[[nodiscard]] std::map<std::string, std::string> parse_ifcb_header(std::string_view text);

// A damaged line is reported and left out.
[[nodiscard]] std::vector<AdcLine> read_adc(const TableSource& source, int version,
                                            Problems& problems);

// One object: an image, or in version 1 two overlapping images of one trigger.
struct IfcbTarget {
  AdcLine first;
  std::optional<AdcLine> second;

  [[nodiscard]] cv::Rect box() const { return second ? first.box | second->box : first.box; }
};

[[nodiscard]] std::vector<IfcbTarget> targets_of(const IfcbBin& bin);

// The same pixels as pyifcb gives. Throws Error if the .roi file ends too soon.
[[nodiscard]] cv::Mat pixels_of(const IfcbTarget& target, std::string_view roi);

}  // namespace fulmar
