#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "fulmar/core/table.h"
#include "fulmar/formats/annotations/writers.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {
namespace {

void add(pugi::xml_node parent, const char* name, const Cell& value) {
  parent.append_child(name).text().set(value.text().c_str());
}

void add_object(pugi::xml_node node, const Annotation& object, const std::string& label,
                Losses& losses) {
  auto extra = nlohmann::json::parse(object.extra.empty() ? "{}" : object.extra);
  const auto take = [&](const char* key) {
    nlohmann::json value = extra[key];
    extra.erase(key);
    return value;
  };
  const auto flag = [&](const char* key) {
    const nlohmann::json value = take(key);
    return value == 1 || value == true ? 1 : 0;
  };
  const nlohmann::json pose = take("pose");
  add(node, "name", label);
  add(node, "pose", pose.is_string() ? pose.get<std::string>() : "Unspecified");
  add(node, "truncated", flag("truncated"));
  add(node, "difficult", object.difficult || object.crowd ? 1 : 0);
  if (flag("occluded") != 0) add(node, "occluded", 1);
  if (object.score) add(node, "confidence", object.score);
  const pugi::xml_node corners = node.append_child("bndbox");
  add(corners, "xmin", rounded(object.box.x + 1));
  add(corners, "ymin", rounded(object.box.y + 1));
  add(corners, "xmax", rounded(object.box.x + object.box.width));
  add(corners, "ymax", rounded(object.box.y + object.box.height));
  count_losses(object, {.scores = true, .difficult = true, .extra = extra.empty()}, losses);
}

}  // namespace

Losses write_voc(const AnnotationFeed& feed, const Path& folder) {
  Losses losses;
  std::map<std::string, std::string> lists;
  feed.for_each([&](const AnnotatedImage& image, const SaveImage& save_image) {
    save_image(folder / "JPEGImages" / image.name);
    const std::string id = Path(image.name).replace_extension();
    if (image.label_file.empty()) return;
    lists[image.split.empty() ? "default" : image.split] += id + '\n';
    if (image.split == "train" || image.split == "val") lists["trainval"] += id + '\n';
    pugi::xml_document document;
    pugi::xml_node annotation = document.append_child("annotation");
    add(annotation, "folder", "JPEGImages");
    add(annotation, "filename", image.name);
    const pugi::xml_node size = annotation.append_child("size");
    add(size, "width", image.size.width);
    add(size, "height", image.size.height);
    add(size, "depth", 3);
    add(annotation, "segmented", 0);
    for (const Annotation& object : image.objects) {
      add_object(annotation.append_child("object"), object, feed.classes[object.class_index].name,
                 losses);
    }
    OutputFile file(folder / "Annotations" / (id + ".xml"));
    document.save(file.stream(), "\t", pugi::format_indent | pugi::format_no_declaration);
    file.close();
  });
  for (const auto& [split, ids] : lists) {
    write_file(with_folders(folder / "ImageSets/Main" / (split + ".txt")), ids);
  }
  return losses;
}

}  // namespace fulmar
