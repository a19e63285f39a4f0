#pragma once

// The rows of a dataset. schema.sql says what each field means.

#include <optional>
#include <string>

#include "fulmar/core/time.h"
#include "fulmar/geometry/mask.h"
#include "fulmar/geometry/shape.h"
#include "fulmar/store/dataset.h"

namespace fulmar {

inline constexpr std::string_view kStatusOk = "ok";

// When and where, as far as it is known.
struct Whereabouts {
  std::optional<UnixTime> time;
  std::optional<double> depth_m;
  std::optional<double> latitude;
  std::optional<double> longitude;
};

struct SampleRecord {
  RowId id = 0;
  std::string name;
  std::string haul;
  std::string instrument;
  std::string source;
  std::string fingerprint;
  std::string status{kStatusOk};
  std::optional<double> pixel_size_um;
  std::optional<double> path_length_mm;
  std::optional<double> volume_l;
  std::optional<double> subsample_fraction = 1;
  std::optional<UnixTime> time;
  std::optional<double> depth_from_m;
  std::optional<double> depth_to_m;
  std::optional<double> latitude;
  std::optional<double> longitude;
  std::optional<double> surface_depth_m;
  std::string extra;
  std::optional<RowId> run_id;
};

struct FrameRecord {
  RowId id = 0;
  RowId sample_id = 0;
  std::string name;
  std::int64_t position = 0;
  std::string status{kStatusOk};
  std::string reason;
  std::optional<int> width_px;
  std::optional<int> height_px;
  std::optional<double> usable_px;
  std::optional<double> volume_l;  // Counts only while the status is ok.
  double weight = 1;
  std::optional<double> brightness;
  std::optional<double> noise;
  std::optional<double> coverage;
  Whereabouts where;
  std::string recipe;
  std::string extra;
};

struct ObjectRecord {
  RowId id = 0;
  std::string name;
  RowId sample_id = 0;
  std::optional<RowId> frame_id;
  std::string source;
  std::optional<Box> box;
  std::optional<Shape> shape;  // A field that the source does not give is NaN.
  std::optional<double> contrast;
  bool touches_border = false;
  double weight = 1;
  std::optional<RowId> track;
  Whereabouts where;
};

struct ObjectDetails {
  Mask mask;
  std::string polygons;
  std::string keypoints;
  std::string extra;
};

struct LabelRecord {
  RowId object_id = 0;
  std::optional<RowId> taxon_id;
  std::string status = "validated";
  std::string person;
  std::string picked = "import";
  std::optional<UnixTime> time;
};

}  // namespace fulmar
