#pragma once

#include <memory>
#include <mutex>
#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

#include "fulmar/core/progress.h"
#include "fulmar/evaluate/origins.h"
#include "fulmar/store/records.h"

namespace fulmar {

// The image files under a folder, in natural order.
[[nodiscard]] std::vector<Path> list_crop_files(const Path& folder);

// Crops as classifiers take them: 8-bit, grey or RGB, and flat-fielded where that is possible. Any
// thread may call these. They throw FileError with the cause.
[[nodiscard]] cv::Mat read_crop_file(const Path& file);
class StoredCrops {
 public:
  explicit StoredCrops(const Dataset& dataset) : dataset_(dataset) {}
  [[nodiscard]] cv::Mat read(RowId object_id) const;

 private:
  const Dataset& dataset_;
  mutable std::mutex mutex_;
};

struct LabelledCrop {
  std::string name;    // A file's path, or an object's id.
  std::string source;  // The file that an object was imported from.
  std::string label;
  std::string split;  // train, val, test, or empty.
  RowId object_id = 0;
  ImageOrigin origin;
  bool inferred = false;  // It was labelled with its cluster, unseen.
};

// The origin of an object or frame in a dataset. What the dataset leaves open is read from the name
// of its `source` file. Size fractions of one haul are one sample, and so are the splits of one.
[[nodiscard]] ImageOrigin stored_origin(const SampleRecord& sample, const Whereabouts& where,
                                        std::string_view source);

// Crops that people have labelled: the validated objects of a dataset, or the images in class
// folders, as `filing_of` reads them. Folders named "masks" are passed over.
class LabelledCrops {
 public:
  // Throws FileError if there are none.
  LabelledCrops(const Path& data, Progress& progress);

  [[nodiscard]] bool has_split(std::string_view split) const;
  [[nodiscard]] cv::Mat read(const LabelledCrop& crop) const;

  std::vector<LabelledCrop> crops;

 private:
  std::unique_ptr<Dataset> dataset_;
  std::unique_ptr<StoredCrops> stored_;
};

}  // namespace fulmar
