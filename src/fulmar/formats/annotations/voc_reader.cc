#include <pugixml.hpp>

#include "fulmar/core/digits.h"
#include "fulmar/core/table.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/readers.h"

namespace fulmar {
namespace {

bool is_voc(const Path& file) {
  std::string start = first_bytes(file);
  std::erase(start, '\0');  // UTF-16, which the parser reads.
  return start.find("<annotation>") != std::string::npos ||
         start.find("<annotation ") != std::string::npos;
}

std::optional<double> number_in(pugi::xml_node parent, const char* name) {
  return parse_decimal(parent.child_value(name));
}

bool flag_in(pugi::xml_node parent, const char* name) {
  return number_in(parent, name) > 0 || to_lower(trim(parent.child_value(name))) == "true";
}

// By image name without its extension, from ImageSets/Main/train.txt and its like.
std::map<std::string, std::string> listed_splits(const AnnotationSource& source,
                                                 AnnotationSetBuilder& builder) {
  std::map<std::string, std::string> splits;
  const Path usual = source.root() / "ImageSets/Main";
  const std::vector<Path> lists =
      std::filesystem::is_directory(usual) ? list_files(usual) : source.offered({".txt"});
  for (const std::string split : {"train", "val", "test"}) {
    for (const Path& file : lists) {
      if (file.stem() != split || file.parent_path().filename() != "Main") continue;
      for (const std::string& name : read_lines(file)) {
        const Path listed = portable_path(name);
        const auto& first =
            splits.emplace(is_image_file(listed) ? Path(listed).replace_extension() : listed, split)
                .first->second;
        if (first == split) continue;
        builder.problem("images_in_two_splits", {file}, "{} is listed in {} too, where it stays",
                        name, first);
      }
    }
  }
  return splits;
}

std::string extra_of(pugi::xml_node object) {
  std::string fields;
  for (const char* flag : {"truncated", "occluded"}) {
    if (flag_in(object, flag)) fields += fmt::format(",\"{}\":1", flag);
  }
  const std::string_view pose = trim(object.child_value("pose"));
  if (!pose.empty() && pose != "Unspecified") fields += ",\"pose\":" + Cell(pose).json();
  return fields.empty() ? "" : '{' + fields.substr(1) + '}';
}

void read_object(pugi::xml_node node, std::size_t image, const FilePlace& place,
                 AnnotationSetBuilder& builder) {
  const pugi::xml_node corners = node.child("bndbox");
  const auto left = number_in(corners, "xmin");
  const auto top = number_in(corners, "ymin");
  const auto right = number_in(corners, "xmax");
  const auto bottom = number_in(corners, "ymax");
  const std::string_view name = trim(node.child_value("name"));
  if (name.empty() || !left || !top || !right || !bottom) {
    return builder.problem("unreadable_labels", place,
                           "an object needs a name, xmin, ymin, xmax and ymax; it is left out");
  }
  // The corners are the first and the last pixel of the box, counted from 1.
  Annotation object{.class_index = builder.class_named(name),
                    .box = {*left - 1, *top - 1, *right - *left + 1, *bottom - *top + 1},
                    .score = number_in(node, "confidence"),
                    .difficult = flag_in(node, "difficult"),
                    .extra = extra_of(node)};
  if (left == right || top == bottom) {
    builder.problem("empty_boxes", place,
                    "a box starts and ends on one pixel, which may be a slip; it is kept");
  }
  if (left == 0 || top == 0) {
    builder.problem("boxes_outside_image", place,
                    "a box starts at 0, but VOC counts pixels from 1; it is cut to fit");
    if (left == 0) object.box = {0, object.box.y, *right, object.box.height};
    if (top == 0) object.box = {object.box.x, 0, object.box.width, *bottom};
  }
  builder.add_object(image, std::move(object), place);
}

void read_image(const Path& file, const std::map<std::string, std::string>& splits,
                const AnnotationSource& source, AnnotationSetBuilder& builder) {
  const std::string text = read_file(file);
  FilePlace place{file, 1};
  std::size_t counted = 0;
  const auto place_at = [&](std::size_t offset) {  // Offsets only grow.
    for (; counted < std::min(offset, text.size()); ++counted) place.line += text[counted] == '\n';
    return place;
  };
  const std::string own_name = Path(source.name_of(file)).replace_extension(".jpg");
  pugi::xml_document document;
  if (const auto parsed = document.load_buffer(text.data(), text.size()); !parsed) {
    builder.pass_over(source.find_image(own_name, file));
    return builder.problem("unreadable_labels", place_at(parsed.offset),
                           "is not valid XML ({}); it is left out with its image",
                           parsed.description());
  }
  const pugi::xml_node annotation = document.child("annotation");
  if (!annotation) return;
  AnnotatedImage image{.name = annotation.child_value("filename"), .label_file = file};
  // Files get renamed in pairs while the name inside stays, so the file's own name comes first.
  image.file = source.find_image(own_name, file);
  if (image.file.empty()) image.file = source.find_image(image.name, file);
  if (image.name.empty()) image.name = own_name;
  const auto side = [&](const char* name) {
    return static_cast<int>(
        std::clamp(number_in(annotation.child("size"), name).value_or(0), 0.0, 2e9));
  };
  image.size = {side("width"), side("height")};
  for (const std::string& name :
       {file.stem().string(), Path(own_name).replace_extension().string()}) {
    if (splits.contains(name)) image.split = splits.at(name);
  }
  const auto index = builder.add_image(std::move(image), {file});
  if (!index || !builder.is_labelled_by(*index, {file})) return;
  for (const pugi::xml_node object : annotation.children("object")) {
    read_object(object, *index, place_at(object.offset_debug()), builder);
  }
}

}  // namespace

bool holds_voc(const AnnotationSource& source) {
  return std::ranges::any_of(source.offered({".xml"}), is_voc);
}

void read_voc(const AnnotationSource& source, AnnotationSetBuilder& builder) {
  const auto splits = listed_splits(source, builder);
  for (const Path& file : source.offered({".xml"})) read_image(file, splits, source, builder);
  if (!source.is_one_file()) builder.add_unlabelled_images();
}

}  // namespace fulmar
