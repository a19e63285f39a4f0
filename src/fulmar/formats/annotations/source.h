#pragma once

// The files that the user pointed at, and the way that people name them.

#include <map>
#include <optional>

#include "fulmar/formats/annotations/annotations.h"

namespace fulmar {

class AnnotationSource {
 public:
  AnnotationSource(const Path& input, AnnotationOptions options);

  [[nodiscard]] const AnnotationOptions& options() const { return options_; }
  [[nodiscard]] bool is_one_file() const { return is_one_file_; }

  // The folder of the whole set: above `annotations` or `labels`, if the input lies in one.
  [[nodiscard]] const Path& root() const { return root_; }

  // The input file, or those in the input folder, that have one of these extensions.
  [[nodiscard]] std::vector<Path> offered(const std::vector<std::string_view>& extensions) const;

  // Under the root, or under the folder of the `images` option.
  [[nodiscard]] const std::vector<Path>& images() const;

  // The image that a label file means by `name`, which may carry folders from another computer, the
  // wrong letter case or another extension. Of several with that name it takes the one that
  // shares most folders with `name`, then with the label file. Empty if none fits, or two fit
  // alike.
  [[nodiscard]] Path find_image(std::string_view name, const Path& label_file) const;

  // The path below the root, without the folders that only lay out the set: images, train, ...
  [[nodiscard]] std::string name_of(const Path& image) const;

  // train, val or test if a folder from the root down says so, or else empty.
  [[nodiscard]] std::string split_of(const Path& file) const;

 private:
  AnnotationOptions options_;
  bool is_one_file_;
  Path root_;
  std::vector<Path> files_;
  mutable std::optional<std::vector<Path>> images_;
  // Each under its stem, and with a slash in front under its name without the extension.
  mutable std::multimap<std::string, Path> images_by_key_;
};

// The split that a name such as valid, val2017 or instances_train speaks of, or empty.
[[nodiscard]] std::string split_in_name(std::string_view name);

[[nodiscard]] bool is_image_file(const Path& file);

// Whether a folder's name, such as masks or SegmentationClass, says that its images are labels.
[[nodiscard]] bool is_mask_folder(const Path& name);

// The start of a file, to recognise it by.
[[nodiscard]] std::string first_bytes(const Path& file);

// The lines of a list of names, trimmed, without the empty ones.
[[nodiscard]] std::vector<std::string> read_lines(const Path& file);

// Names for keypoints that have none.
[[nodiscard]] std::vector<std::string> numbered_keypoints(std::size_t count);

// With `/` between folders, also if it was written on Windows.
[[nodiscard]] Path portable_path(std::string_view text);

}  // namespace fulmar
