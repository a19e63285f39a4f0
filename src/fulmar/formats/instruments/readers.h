#pragma once

// One function for each kind of source. Each throws FileError if the source as a whole is unusable.

#include <map>

#include "fulmar/formats/instruments/importer.h"

namespace fulmar {

// The files that came along with a source, for it to find its images and metadata among.
class Companions {
 public:
  // Nothing outside a `sealed` root is reached: it is an unpacked archive.
  Companions(Path root, bool sealed) : root_(std::move(root)), sealed_(sealed) {}

  [[nodiscard]] const Path& root() const { return root_; }

  // A file that a table names, with either slash. Throws Error if it is not there.
  [[nodiscard]] Path named_by(const Path& table, std::string_view written) const;

  // A file of that name, in any letter case, anywhere under the root: the one nearest to `source`.
  [[nodiscard]] std::optional<Path> nearest(const Path& source, std::string_view name) const;

 private:
  Path root_;
  bool sealed_;
  mutable std::optional<std::multimap<std::string, Path>> by_name_;
};

// Any one of a bin's three files stands for all.
void import_ifcb_bin(const Path& file, const Companions& companions, Importer& importer);
void import_flowcam_list(const Path& file, const Companions& companions, Importer& importer);
// A .pid file, or a table of measurements.
void import_zooprocess(const Path& file, const Companions& companions, Importer& importer);
void import_ecotaxa_table(const Path& file, const Companions& companions, Importer& importer);
// PySilCam's and PyOPIA's -STATS files.
void import_particle_stats(const Path& file, const Companions& companions, Importer& importer);

// `name` is what the samples are named after.
void import_crops(const std::vector<Path>& images, const Path& root, const std::string& name,
                  Importer& importer);

// The names by which a sample sheet's first column is known.
[[nodiscard]] const std::vector<std::string_view>& sample_column_names();

void attach_sensor_log(const Path& file, const Companions& companions, Importer& importer);
void attach_sample_sheet(const Path& file, const Companions& companions, Importer& importer);
// ZooProcess's table of samples or of scans, for scans that the dataset has.
void attach_zooscan_table(const Path& file, const Companions& companions, Importer& importer);

}  // namespace fulmar
