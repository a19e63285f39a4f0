#pragma once

#include "fulmar/formats/annotations/annotations.h"
#include "fulmar/store/records.h"

namespace fulmar {

struct AnnotationImportReport {
  std::int64_t samples = 0;  // These four count what was new.
  std::int64_t images = 0;
  std::int64_t background_images = 0;
  std::int64_t objects = 0;
  std::int64_t objects_known = 0;
  std::int64_t labels_changed = 0;
  std::int64_t objects_withdrawn = 0;  // Their label file no longer has them.
};

// Writes the images and objects into the dataset, within the caller's transaction. A new sample
// starts as a copy of `like`, which carries the pixel size, the run, and the source if
// that is not the set's folder.
//
// An image that is there already is brought up to date with its label file. Objects from other
// files stay, and so does a label given in the dataset unless the file's own has changed.
AnnotationImportReport import_annotations(const AnnotationSet& set, const SampleRecord& like,
                                          Dataset& dataset, Progress& progress);

}  // namespace fulmar
