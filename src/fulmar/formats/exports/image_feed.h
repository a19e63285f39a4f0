#pragma once

// The selected objects of datasets, image by image, for the formats that annotate images.

#include "fulmar/formats/annotations/annotations.h"
#include "fulmar/formats/exports/export.h"

namespace fulmar {

// Who or what gave an object its label.
struct Identifier {
  std::string status;
  std::string person;
  std::string model;
  std::optional<UnixTime> time;
};

struct ExportedImage {
  AnnotatedImage image;
  std::vector<Identifier> identifiers;  // One for each object.
  Whereabouts where;
  std::string sample_name;
  std::string instrument;
  // A file with the extension of the image's name. Empty, with a warning, if it cannot be had.
  std::function<std::string()> bytes;
};

// An object in a frame comes with the others in that frame. An object without one comes in its
// crop. Frames that never had an object come last, as background; a frame whose objects the filters
// all took away is no background, and is left out. So is one that is still being drawn on.
class ImageFeed {
 public:
  // With `prefer_crops`, only frames whose pixels are in the dataset come whole.
  ImageFeed(Export& run, bool prefer_crops);

  [[nodiscard]] const std::vector<AnnotationClass>& classes() const { return classes_; }
  void for_each(const std::function<void(const ExportedImage&)>& visit);

 private:
  class Pass;

  Export& run_;
  bool prefer_crops_;
  std::vector<AnnotationClass> classes_;
  std::map<std::string, std::size_t> class_by_label_;
  // Taxa whose keypoints are not those of the class that they are now part of.
  std::set<std::pair<const Dataset*, std::string>> other_keypoints_;
};

}  // namespace fulmar
