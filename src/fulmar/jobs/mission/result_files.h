#pragma once

#include <deque>

#include "fulmar/core/error.h"
#include "fulmar/formats/geo_files.h"

namespace fulmar {

// The files that `map` and `plan` write. All are checked before the work starts, and none appears
// until all are whole.
class ResultFiles {
 public:
  // Throws UsageError for an extension other than .csv, .geojson, .gpx and, if allowed, .nc.
  ResultFiles(std::vector<Path> files, bool overwrite, bool allow_netcdf)
      : files_(std::move(files)) {
    for (const Path& file : files_) {
      const bool is_netcdf = allow_netcdf && extension_of(file) == ".nc";
      if (!is_netcdf && !is_place_file(file)) {
        throw UsageError("--out {} has to end in {}.csv, .geojson or .gpx", file.string(),
                         allow_netcdf ? ".nc, " : "");
      }
      staged_.emplace_back(file, overwrite);
      if (is_netcdf) netcdf_files.push_back(staged_.back().path());
    }
  }

  // Writes the table to each file that is not netCDF, and publishes them all.
  void publish(const PlaceTable& table) {
    for (std::size_t index = 0; index < files_.size(); ++index) {
      if (!is_place_file(files_[index])) continue;
      write_places(staged_[index].path(), extension_of(files_[index]), table);
    }
    for (StagedOutput& output : staged_) output.publish();
  }

  std::vector<Path> netcdf_files;  // To be written before `publish`.

 private:
  std::vector<Path> files_;
  std::deque<StagedOutput> staged_;
};

}  // namespace fulmar
