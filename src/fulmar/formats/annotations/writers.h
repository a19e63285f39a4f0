#pragma once

// Annotated images into each format's folder, one image at a time.

#include <functional>
#include <map>

#include "fulmar/formats/annotations/annotations.h"

namespace fulmar {

// Writes an image's pixels to a file with the extension of its name, if they can be had.
using SaveImage = std::function<void(const Path&)>;
using VisitImage = std::function<void(const AnnotatedImage&, const SaveImage&)>;

// Images whose names are safe paths, and differ also without their extensions. A writer may go
// through them twice.
struct AnnotationFeed {
  std::vector<AnnotationClass> classes;
  std::function<void(const VisitImage&)> for_each;
};

// What a format could not hold, such as "outlines", and how many of each.
using Losses = std::map<std::string, std::int64_t>;

// images/ and annotations.json, or with splits images/SPLIT/ and annotations/SPLIT.json. If `out`
// ends in .json, only that one file.
Losses write_coco(const AnnotationFeed& feed, const Path& out);

// `task` is detect, segment or pose, or auto for the one that keeps most.
Losses write_yolo(const AnnotationFeed& feed, const Path& folder, std::string task);

Losses write_voc(const AnnotationFeed& feed, const Path& folder);

// `values` is binary or classes; anything else numbers the instances.
Losses write_label_masks(const AnnotationFeed& feed, const Path& folder, std::string_view values);

Losses write_deeplabcut(const AnnotationFeed& feed, const Path& folder);

// What a format keeps of an object besides its class and place.
struct Keeps {
  bool outlines = false;
  bool keypoints = false;
  bool scores = false;
  bool difficult = false;
  bool extra = false;
};
void count_losses(const Annotation& object, const Keeps& keeps, Losses& losses);

// A coordinate to a thousandth of a pixel, without trailing zeros.
[[nodiscard]] double rounded(double pixels);

}  // namespace fulmar
