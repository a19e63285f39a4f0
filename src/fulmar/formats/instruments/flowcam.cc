// A FlowCam list names its fields in a preamble, then has one line for each object, which it finds
// in a collage. The mask lies at the same place in the collage's twin, NAME_bin.tif.

#include <opencv2/core.hpp>

#include "fulmar/core/text.h"
#include "fulmar/formats/instruments/amounts.h"
#include "fulmar/formats/instruments/json_fields.h"
#include "fulmar/formats/instruments/readers.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

class FlowCamList {
 public:
  explicit FlowCamList(const Path& file) : rows(file, {.has_header = false, .separator = '|'}) {
    if (!rows.next() || !rows.next() || rows.text(0) != "num-fields") {
      throw FileError(file,
                      "is not a FlowCam list: its second line does not start with num-fields");
    }
    for (std::int64_t count = rows.integer(1).value_or(0); count > 0; --count) {
      if (!rows.next()) throw FileError(file, "ends within its list of fields");
      columns_.emplace(rows.text(0), keys.size());
      keys.emplace_back(rows.text(0));
    }
    for (const char* name : {"id", "image_x", "image_y", "image_w", "image_h", "collage_file"}) {
      if (!column(name)) throw FileError(file, "has no field called {}", name);
    }
  }

  [[nodiscard]] Column column(std::string_view name) const {
    const auto found = columns_.find(name);
    return found == columns_.end() ? Column() : found->second;
  }
  [[nodiscard]] std::string_view text(std::string_view name) const {
    return rows.text(column(name));
  }
  [[nodiscard]] double number(std::string_view name) const {
    return rows.number(column(name)).value_or(NAN);
  }

  TableReader rows;
  std::vector<JsonKey> keys;

 private:
  std::map<std::string, std::size_t, std::less<>> columns_;
};

struct Collage {
  std::string name;
  cv::Mat pixels;
  cv::Mat mask;
  std::string error;
};

Collage load_collage(const Path& list, const Companions& companions, std::string_view name) {
  Collage collage{std::string(name)};
  try {
    const Path file = companions.named_by(list, name);
    collage.pixels = decode_image(read_file(file));
    const Path twin =
        file.parent_path() / (file.stem().string() + "_bin" + file.extension().string());
    if (std::filesystem::exists(twin))
      cv::extractChannel(decode_image(read_file(twin)), collage.mask, 0);
  } catch (const Error& error) {
    collage.error = error.what();
  }
  return collage;
}

Vignette cut_from(const Collage& collage, const Box& box) {
  if (collage.pixels.empty()) throw Error("{}", collage.error);
  if (!(box.x >= 0 && box.y >= 0 && box.width >= 1 && box.height >= 1 &&
        box.x + box.width <= collage.pixels.cols && box.y + box.height <= collage.pixels.rows)) {
    throw Error("its box lies outside {}", collage.name);
  }
  const cv::Rect rect(box.x, box.y, box.width, box.height);
  const bool has_mask = collage.mask.size() == collage.pixels.size();
  return {.pixels = collage.pixels(rect).clone(),
          .mask = has_mask ? collage.mask(rect) > 0 : cv::Mat(),
          .is_micrograph = true};
}

SampleRecord describe(const Path& file) {
  SampleRecord sample{.name = file.stem(), .instrument = "flowcam", .source = file};
  sample.status = status_by_words(sample.name);
  return sample;
}

}  // namespace

void import_flowcam_list(const Path& file, const Companions& companions, Importer& importer) {
  FlowCamList list(file);
  SampleRecord sample = describe(file);
  auto collage = std::make_shared<const Collage>();
  std::unordered_set<std::string> ids;
  while (list.rows.next()) {
    if (list.rows.width() < list.keys.size()) {
      importer.problems.add("damaged_rows", list.rows.error("it is cut short, and left out"));
      continue;
    }
    if (sample.id == 0) {
      sample.pixel_size_um = known_amount(list.number("cal_const"));
      sample.time = list.rows.time(list.column("timestamp"));
      // Runs are often named alike, but no two start at the same millisecond.
      sample.fingerprint = list.text("timestamp");
      const auto namesake = find_sample(importer.dataset, sample.name);
      if (namesake && sample.time && namesake->fingerprint != sample.fingerprint) {
        sample.name += '_' + format_time(*sample.time);
      }
      sample.id = importer.add_sample(sample);
    }
    if (!ids.emplace(list.text("id")).second) {
      importer.problems.add(
          "duplicate_ids",
          list.rows.error("the id {} comes again, and is left out", list.text("id")));
      continue;
    }
    if (collage->name != list.text("collage_file")) {
      collage = std::make_shared<const Collage>(
          load_collage(file, companions, list.text("collage_file")));
    }
    const Box place{list.number("image_x"), list.number("image_y"), list.number("image_w"),
                    list.number("image_h")};
    ImportedObject object{
        .load = [collage, place] { return cut_from(*collage, place); },
        .origin = fmt::format("{}: line {}", file.string(), list.rows.line()),
        .failure = collage->pixels.empty() ? "missing_images" : "boxes_outside_image"};
    ObjectRecord& record = object.record;
    record.source = record.name = fmt::format("{}_{}", sample.name, list.text("id"));
    record.sample_id = sample.id;
    if (const Box box{list.number("src_x"), list.number("src_y"), place.width, place.height};
        std::isfinite(box.x + box.y + box.width + box.height)) {
      record.box = box;
    }
    if (const double area_px = list.number("raw_area"); area_px > 0) {
      record.shape = Shape{
          NAN, NAN, area_px, list.number("raw_legendre_major"), list.number("raw_legendre_minor"),
          NAN};
    }
    JsonFields fields;
    for (std::size_t column = 0; column < list.keys.size(); ++column) {
      if (column != list.column("id")) fields.add(list.keys[column], list.rows, column);
    }
    object.extra = fields.json();
    importer.add(std::move(object));
  }
  if (sample.id == 0) importer.add_sample(sample);
}

}  // namespace fulmar
