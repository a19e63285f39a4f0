#pragma once

#include <map>
#include <opencv2/core/mat.hpp>

#include "fulmar/formats/instruments/hdf5_file.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {

// A -STATS file of PySilCam or PyOPIA. In CSV, HDF5 or netCDF it is the same table, a row for each
// particle, so all three are offered as one.
struct StatsFile {
  TableSource particles;
  std::optional<TableSource> frames;  // PyOPIA's image_stats.
  std::map<std::string, std::string> attributes;
  std::optional<double> pixel_size_um;
  std::optional<double> path_length_mm;
  std::optional<cv::Size> frame_size;
};

[[nodiscard]] StatsFile open_stats(const Path& file);

// One of the PN0, PN1, ... in a frame's file of crops.
[[nodiscard]] cv::Mat read_particle_crop(const Hdf5File& file, const std::string& name);

}  // namespace fulmar
