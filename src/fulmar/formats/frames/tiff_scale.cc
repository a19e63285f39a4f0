#include "fulmar/formats/frames/tiff_scale.h"

#include <fmt/format.h>
#include <tiffio.h>

#include <cmath>
#include <map>
#include <memory>
#include <pugixml.hpp>

#include "fulmar/core/text.h"
#include "fulmar/formats/frames/reel.h"

namespace fulmar {
namespace {

constexpr double kUmPerInch = 25400;
constexpr double kFinestScreenOrPrintDpi = 600;

struct Tags {
  std::string description;
  float per_unit_x = 0;  // Pixels.
  float per_unit_y = 0;
  std::uint16_t unit = RESUNIT_INCH;
};

struct StatedSize {
  double x_um = NAN;
  double y_um = NAN;
  bool is_calibration = true;
};

Tags read_tags(const Path& file) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  // Damage is reported when the pixels are read.
  const TIFFErrorHandlerExtR silence = [](TIFF*, void*, const char*, const char*, va_list) {
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), silence, nullptr);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), silence, nullptr);
  // "m": read, and do not map, since the file may shrink meanwhile.
  const std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff(
      TIFFOpenExt(file.c_str(), "rm", options.get()), TIFFClose);
  Tags tags;
  if (!tiff) return tags;
  const char* description = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &description) == 1 &&
      description != nullptr) {
    tags.description = description;
  }
  TIFFGetField(tiff.get(), TIFFTAG_XRESOLUTION, &tags.per_unit_x);
  TIFFGetField(tiff.get(), TIFFTAG_YRESOLUTION, &tags.per_unit_y);
  TIFFGetField(tiff.get(), TIFFTAG_RESOLUTIONUNIT, &tags.unit);
  return tags;
}

// Inches and centimetres are not here: ImageJ copies those from the plain tags of what it opens.
double um_per(std::string_view unit) {
  static const std::map<std::string, double> lengths{
      {"nm", 1e-3}, {"um", 1},     {"µm", 1},      {"μm", 1},         {"\\u00b5m", 1},
      {"\xb5m", 1}, {"micron", 1}, {"microns", 1}, {"micrometer", 1}, {"mm", 1e3}};
  const auto found = lengths.find(to_lower(unit));
  return found == lengths.end() ? NAN : found->second;
}

StatedSize size_in_ome(const std::string& description) {
  pugi::xml_document document;
  document.load_string(description.c_str());
  const pugi::xml_node pixels =
      document.select_node("/*[local-name()='OME']/*/*[local-name()='Pixels']").node();
  const auto along = [&](const std::string& name) {
    return parse_number(pixels.attribute(name.c_str()).value()).value_or(NAN) *
           um_per(pixels.attribute((name + "Unit").c_str()).as_string("um"));
  };
  return {along("PhysicalSizeX"), along("PhysicalSizeY")};
}

StatedSize size_in(const Tags& tags) {
  const auto in_units_of = [&](double um, bool is_calibration) {
    return StatedSize{um / tags.per_unit_x, um / tags.per_unit_y, is_calibration};
  };
  if (const StatedSize ome = size_in_ome(tags.description); ome.x_um > 0) return ome;
  if (tags.description.starts_with("ImageJ=")) {
    for (const std::string_view line : split(tags.description, '\n')) {
      const double um = line.starts_with("unit=") ? um_per(line.substr(5)) : NAN;
      if (um > 0) return in_units_of(um, true);
    }
  }
  if (tags.unit == RESUNIT_NONE) return {};
  return in_units_of(tags.unit == RESUNIT_CENTIMETER ? 1e4 : kUmPerInch, false);
}

}  // namespace

TiffScale read_tiff_scale(const Path& file) {
  if (!is_tiff_file(file)) return {};
  const auto [x_um, y_um, is_calibration] = size_in(read_tags(file));
  if (!(x_um >= 1e-3 && x_um <= 1e5)) return {};
  if (!is_calibration && kUmPerInch / x_um < kFinestScreenOrPrintDpi + 1) return {};
  if (std::isfinite(y_um) && std::abs(y_um / x_um - 1) > 0.01) {
    return {.doubt = fmt::format("its pixels are not square, but {:.4g} x {:.4g} um", x_um, y_um)};
  }
  // Programs that must write something for an image without a scale write 1.
  if (!is_calibration || x_um == 1) {
    return {.doubt = fmt::format("its tags say {:.6g} um a pixel, which may be a default or the "
                                 "camera's own; if it is right, give it as --pixel-size",
                                 x_um)};
  }
  return {parse_number(fmt::format("{:.6g}", x_um))};  // The tags have no more digits.
}

std::optional<double> StatedScales::settle(const Path& file, std::optional<double> given_um) {
  const auto [stated_um, doubt] = read_tiff_scale(file);
  const auto keep_first = [&](std::string& message, const std::string& words) {
    if (message.empty()) message = fmt::format("{}: {}", file.filename().string(), words);
  };
  if (!given_um && !doubt.empty()) keep_first(doubted_, doubt);
  if (!stated_um) return given_um;
  if (!given_um) {
    keep_first(taken_, fmt::format("the pixel size is the file's own, {} um", *stated_um));
  } else if (std::abs(*given_um / *stated_um - 1) > 0.02) {
    keep_first(overruled_,
               fmt::format("the file says {} um a pixel, but the {:.6g} um that was given is used",
                           *stated_um, *given_um));
  }
  return given_um.value_or(*stated_um);
}

void StatedScales::report(Progress& progress) const {
  if (!taken_.empty()) progress.note(taken_);
  if (!doubted_.empty()) progress.note(doubted_);
  if (!overruled_.empty()) progress.warn(overruled_);
}

}  // namespace fulmar
