// Each crop in a folder named after its label.

#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/exports/export.h"
#include "fulmar/formats/output_files.h"

namespace fulmar {

void export_folders(Export& run) {
  UniqueNames folder_names;
  std::map<int, std::string> folders;  // By label.
  std::pair<const Dataset*, RowId> sample;
  std::string split;
  run.count("objects", 0);
  std::filesystem::create_directory(run.out());
  run.for_each_object([&](const ExportedObject& object) {
    const std::optional<ImageFile> crop = run.crop_of(object);
    if (!crop) return run.count("objects_without_image");
    if (const std::pair own(&object.dataset, object.record.sample_id);
        std::exchange(sample, own) != own) {
      split = split_of(*object.record.sample);
    }
    std::string& folder = folders[object.sighting.label];
    if (folder.empty()) folder = folder_names.claim(safe_file_name(object.label));
    const Path id = object.record.name;
    const std::string stem = safe_file_name(is_image_file(id) ? id.stem().native() : id.native());
    Path file = with_folders(run.out() / split / folder / (stem + crop->extension));
    for (int copy = 2; std::filesystem::exists(file); ++copy) {
      // The object's own number keeps a name that thousands share from being tried in turn.
      file.replace_filename(fmt::format("{}-{}{}", stem, object.record.id + copy, crop->extension));
    }
    write_file(file, crop->bytes);
    run.count("objects");
    if (object.record.status != "validated") run.count("objects_not_validated");
  });
  if (run.counted("objects") == 0 && run.counted("objects_without_image") > 0) {
    throw Error("the objects have no images to write");
  }
}

}  // namespace fulmar
