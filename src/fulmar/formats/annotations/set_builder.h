#pragma once

// What every reader does alike: finds each image's size, checks each object against its image, and
// keeps the list of problems.

#include <map>
#include <set>

#include "fulmar/formats/annotations/source.h"

namespace fulmar {

// Far above any camera or scanner, and low enough for a mask of the whole image to fit in memory.
inline constexpr std::int64_t kMaxImagePixels = std::int64_t{1} << 30;

struct FilePlace {
  Path file;
  std::size_t line = 0;  // 0 for the file as a whole.
};

class AnnotationSetBuilder {
 public:
  AnnotationSetBuilder(const AnnotationSource& source, Progress& progress);

  [[nodiscard]] Progress& progress() { return progress_; }
  [[nodiscard]] AnnotatedImage& image(std::size_t index) { return set_.images[index]; }
  [[nodiscard]] AnnotationClass& class_at(std::size_t index) { return set_.classes[index]; }

  // The index of the class of this name, added if it is new.
  std::size_t class_named(std::string_view name);

  // `image` comes with its file, or with a name if that is missing, and with the size that its
  // labels state, if they do. A split that it lacks is taken from its folders. Returns its index,
  // which for an image added before is the earlier one, or nothing if it cannot be used.
  std::optional<std::size_t> add_image(AnnotatedImage image, const FilePlace& place);

  // Whether the image was first added from this file. If not, that is a problem.
  [[nodiscard]] bool is_labelled_by(std::size_t image_index, const FilePlace& place);

  // Keeps a file out of `add_unlabelled_images`.
  void pass_over(const Path& file) { passed_over_.insert(file); }

  // Adds the source's images that no label file has claimed.
  void add_unlabelled_images();

  // A box that is all zero is taken from the object's outline or keypoints.
  void add_object(std::size_t image_index, Annotation object, const FilePlace& place);

  template <class... Args>
  void problem(std::string kind, const FilePlace& place, fmt::format_string<Args...> format,
               Args&&... args) {
    set_.problems.push_back(
        {std::move(kind), fmt::format("{}: {}{}", place.file.string(),
                                      place.line > 0 ? fmt::format("line {}: ", place.line) : "",
                                      fmt::format(format, std::forward<Args>(args)...))});
  }

  [[nodiscard]] AnnotationSet finish();

 private:
  bool measure(AnnotatedImage& image, const FilePlace& place);
  void check_splits_apart(const AnnotatedImage& image, std::string_view bytes);

  const AnnotationSource& source_;
  Progress& progress_;
  AnnotationSet set_;
  std::map<std::string, std::size_t, std::less<>> class_by_name_;
  std::map<std::string, std::size_t> image_by_file_;
  std::set<std::string> claimed_files_;
  std::set<std::string> passed_over_;
  std::set<std::pair<std::string, std::string>> names_by_split_;
  std::map<std::size_t, std::pair<std::string, Path>> split_by_content_;
};

}  // namespace fulmar
