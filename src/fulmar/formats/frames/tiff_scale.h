#pragma once

// The pixel size that a TIFF file states.
//
// OME-TIFF and ImageJ write a length only when somebody has calibrated the image. The plain
// resolution tags cannot be trusted so: they hold a screen's or printer's dots per inch, or the
// pitch of the camera's sensor, as often as a calibration.

#include <optional>
#include <string>

#include "fulmar/core/files.h"
#include "fulmar/core/progress.h"

namespace fulmar {

struct TiffScale {
  std::optional<double> pixel_size_um;  // Only if it is beyond doubt.
  std::string doubt;                    // What the file says instead, if that is worth telling.
};

// Of the first page. Empty for other kinds of file, and for a damaged one.
[[nodiscard]] TiffScale read_tiff_scale(const Path& file);

// Falls back on the files' own pixel sizes, and afterwards says once what came of it.
class StatedScales {
 public:
  [[nodiscard]] std::optional<double> settle(const Path& file, std::optional<double> given_um);
  void report(Progress& progress) const;

 private:
  // Each of the first file that it holds for.
  std::string taken_;
  std::string doubted_;
  std::string overruled_;
};

}  // namespace fulmar
