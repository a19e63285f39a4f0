// iFDO 2.1: the images, each with its UUID inside, and one JSON file that describes them.

#include <fmt/ranges.h>
#include <zlib.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "fulmar/core/dump_json.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/exports/calendar_time.h"
#include "fulmar/formats/exports/image_feed.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/formats/output_files.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

using Json = nlohmann::ordered_json;

std::string text_of(const Json& value) { return dump_json(value); }

// In the form of a random UUID, as the schema asks, but the same in every export of that image.
std::string uuid_for(std::string_view content) {
  std::string digits = sha256(content).substr(0, 32);
  digits[12] = '4';
  digits[16] = "89ab"[digits[16] % 4];
  for (const int at : {20, 16, 12, 8}) digits.insert(at, "-");
  return digits;
}

std::string big_endian(std::size_t number, int width) {
  std::string bytes;
  while (width-- > 0) bytes += static_cast<char>(number >> (8 * width));
  return bytes;
}

// Two TIFF directories of one entry each: the first points at the EXIF one, which has
// ImageUniqueID.
std::string exif_with(std::string uuid) {
  std::erase(uuid, '-');
  const auto directory = [](int tag, int type, std::size_t count, int value) {
    return big_endian(1, 2) + big_endian(tag, 2) + big_endian(type, 2) + big_endian(count, 4) +
           big_endian(value, 4) + big_endian(0, 4);
  };
  constexpr int kLong = 4;
  constexpr int kAscii = 2;
  return "MM" + big_endian(42, 2) + big_endian(8, 4) + directory(0x8769, kLong, 1, 26) +
         directory(0xa420, kAscii, uuid.size() + 1, 44) + uuid + '\0';
}

// Readers take a file's first EXIF block, so ours goes before any other. The pixels stay as they
// are.
std::string with_uuid(std::string image, const std::string& uuid) {
  const std::string exif = exif_with(uuid);
  if (web_image_extension(image) == ".jpg") {
    return image.insert(
        2, "\xff\xe1" + big_endian(exif.size() + 8, 2) + "Exif" + big_endian(0, 2) + exif);
  }
  constexpr std::size_t kAfterPngHeader = 33;
  const std::string chunk = "eXIf" + exif;
  const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  return image.insert(kAfterPngHeader,
                      big_endian(exif.size(), 4) + chunk + big_endian(checksum, 4));
}

Json place_of(const Whereabouts& where) {
  Json place = Json::object();
  if (calendar_time(where.time)) place["image-datetime"] = spaced_time(*where.time);
  if (where.latitude && where.longitude) {
    place["image-latitude"] = *where.latitude;
    place["image-longitude"] = std::remainder(*where.longitude, 360);
  }
  if (where.depth_m) place["image-altitude-meters"] = 0 - *where.depth_m;
  return place;
}

class Ifdo {
 public:
  Ifdo(Export& run, const Path& file, Path images)
      : run_(run), file_(file), images_(std::move(images)), feed_(run, /*prefer_crops=*/true) {}

  void write(const std::string& local_path) {
    file_.stream() << R"({"image-set-items":{)";
    const char* separator = "\n";
    feed_.for_each([&](const ExportedImage& each) {
      const auto [name, item] = save(each);
      file_.stream() << std::exchange(separator, ",\n") << text_of(name) << ": " << text_of(item);
    });
    file_.stream() << "},\n\"image-set-header\": " << dump_json(header(local_path), 2) << "}\n";
    file_.close();
  }

 private:
  std::pair<std::string, Json> save(const ExportedImage& each) {
    std::string bytes = each.bytes();
    if (web_image_extension(bytes).empty()) bytes = encode_png(decode_image(bytes));
    const std::string name =
        names_.claim(safe_file_name(Path(each.image.name).replace_extension().native())) +
        std::string(web_image_extension(bytes));
    const std::string uuid = uuid_for(each.sample_name + name + bytes);
    bytes = with_uuid(std::move(bytes), uuid);
    write_file(with_folders(images_ / name), bytes);
    set_uuid_ = uuid_for(set_uuid_ + uuid);
    Json item = place_of(each.where);
    for (const auto& [key, value] : item.items()) {
      if (++places_[key] == 1) first_place_[key] = value;
    }
    if (item.size() < 4) run_.count("images_without_time_or_place");
    if (!each.instrument.empty()) instruments_.insert(each.instrument);
    item.update({{"image-uuid", uuid},
                 {"image-hash-sha256", sha256(bytes)},
                 {"image-handle", fmt::format("{}/{}", handle_, uuid)},
                 {"image-event", {{"name", each.sample_name}}}});
    for (std::size_t index = 0; index < each.identifiers.size(); ++index) {
      const Identifier& who = each.identifiers[index];
      if (who.status == "validated" || who.status == "predicted") {
        item["image-annotations"].push_back(annotation_of(each.image.objects[index], who));
      }
    }
    return {name, item};
  }

  Json annotation_of(const Annotation& object, const Identifier& who) {
    std::string annotator = who.person.empty() ? "unnamed person" : who.person;
    if (who.status == "predicted") annotator = "model " + who.model;
    annotators_.insert(annotator);
    Json label{{"label", feed_.classes()[object.class_index].name},
               {"annotator", annotator},
               {"created-at", format_time(who.time.value_or(started_))}};
    if (object.score >= 0 && object.score <= 1) label["confidence"] = *object.score;
    const auto [x, y, width, height] = object.box;
    const Json corners{x, y, x + width, y, x + width, y + height, x, y + height};
    return {{"shape", "rectangle"}, {"coordinates", Json::array({corners})}, {"labels", {label}}};
  }

  Json header(const std::string& local_path) {
    const Credits& credits = run_.options.credits;
    const auto named = [](const std::string& name) { return Json{{"name", name}}; };
    const std::vector<std::string> creators = run_.creators();
    const std::string project = run_.credit(credits.project, "--project");
    Json header{
        {"image-set-name", run_.title()},
        {"image-set-uuid", set_uuid_},
        {"image-set-handle", handle_},
        {"image-set-ifdo-version", "v2.1.0"},
        {"image-set-local-path", local_path},
        {"image-coordinate-reference-system", "EPSG:4326"},
        {"image-context", named(project)},
        {"image-project", named(project)},
        {"image-event", named(run_.title())},
        {"image-platform", named(run_.credit(credits.platform, "--platform"))},
        {"image-sensor",
         named(instruments_.empty() ? std::string(kToComplete)
                                    : fmt::format("{}", fmt::join(instruments_, ", ")))},
        {"image-pi", named(creators.front())},
        {"image-license", named(run_.credit(credits.license, "--license"))},
        {"image-copyright", fmt::format("{}", fmt::join(creators, ", "))},
        {"image-abstract", run_.credit(credits.abstract, "--abstract") + " " + run_.method()},
        {"image-acquisition", "photo"}};
    // An item takes from the header whatever it lacks, so the header has a place only if all do.
    for (const auto& [key, value] : first_place_.items()) {
      if (places_[key] == run_.counted("images")) header[key] = value;
    }
    if (credits.position_error_m) {
      header["image-coordinate-uncertainty-meters"] = *credits.position_error_m;
    } else {
      run_.credit("", "--position-error");
    }
    for (const std::string& creator : creators) header["image-creators"].push_back(named(creator));
    for (const AnnotationClass& each : feed_.classes()) {
      header["image-annotation-labels"].push_back({{"id", each.name}, {"name", each.name}});
    }
    for (const std::string& annotator : annotators_) {
      header["image-annotation-creators"].push_back({{"id", annotator}, {"name", annotator}});
    }
    return header;
  }

  Export& run_;
  OutputFile file_;
  Path images_;
  ImageFeed feed_;
  std::string handle_ = run_.credit(run_.options.credits.handle, "--handle");
  UnixTime started_ = std::floor(now());
  UniqueNames names_;
  std::string set_uuid_;
  Json first_place_ = Json::object();
  std::map<std::string, std::int64_t> places_;  // How many items have each part of a place.
  std::set<std::string> instruments_;
  std::set<std::string> annotators_;
};

}  // namespace

void export_ifdo(Export& run) {
  const Path& out = run.options.out;
  const std::string extension = extension_of(out);
  if (extension == ".json" || extension == ".yaml" || extension == ".yml") {  // JSON is YAML too.
    const std::string folder = out.stem().string() + "_images";
    Ifdo(run, run.out(), run.stage(out.parent_path() / folder)).write(folder);
  } else {
    Ifdo(run, run.out() / "ifdo.json", run.out() / "images").write("images");
  }
}

}  // namespace fulmar
