#include "fulmar/formats/instruments/import_options.h"

namespace fulmar {

void ImportOptions::declare(Settings& settings) {
  settings.add("pixel-size", pixel_size_um, "Size of a pixel, for samples whose files give none")
      .unit("µm")
      .range(1e-3, 1e5);
  settings.add("path-length", path_length_mm, "Optical path, for statistics files that give none")
      .unit("mm")
      .range(1e-3, 1e4);
  settings.add("frame-size", frame_size_px, "WIDTH,HEIGHT, for statistics files that give none")
      .unit("px")
      .range(1, 1e5);
  settings.add("sizes", sizes, "Whose area and axes count where the instrument measured too")
      .choices({"instrument", "mask"});
  settings.add("threshold", threshold, "Mask crops as ZooProcess does: this grey level and darker")
      .range(0, 255);
  settings
      .add("folders", folders, "What the folders around crops are: labels of a status, or samples")
      .choices({"validated", "dubious", "predicted", "samples"});
  settings.add("dates", dates, "How to read 01/02/2024; auto settles it from the other dates")
      .choices({"auto", "day-first", "month-first"});
  settings
      .add("max-unpacked", max_unpacked_gb,
           "Most that an archive may expand to; else 1 GB plus 100 times its size")
      .unit("GB")
      .range(1e-6, 1e6);
  settings.add("overwrite", overwrite,
               "Let a sensor log replace readings stored for the same time");
}

DateOrder ImportOptions::date_order() const {
  if (dates == "auto") return DateOrder::kUnknown;
  return dates == "day-first" ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

}  // namespace fulmar
