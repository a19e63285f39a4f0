// Label masks: an image for each image, in a folder of masks or beside it as NAME_mask.png.

#include <opencv2/core.hpp>

#include "fulmar/core/class_names.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/readers.h"
#include "fulmar/formats/table_reader.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

// The pixels of each value but 0. A colour's value is 0xRRGGBB, and a grey's its level.
using Regions = std::map<int, Mask>;

int value_of(int red, int green, int blue) {
  return red == green && green == blue ? red : red << 16 | green << 8 | blue;
}

Regions regions_of(const cv::Mat& pixels) {
  cv::Mat values;
  pixels.convertTo(values, CV_32S);
  const bool colour = values.channels() == 3;
  Regions regions;
  for (int y = 0; y < values.rows; ++y) {
    const int* row = values.ptr<int>(y);
    const auto at = [&](int x) {
      return colour ? value_of(row[3 * x], row[3 * x + 1], row[3 * x + 2]) : row[x];
    };
    for (int x = 0; x < values.cols;) {
      const int value = at(x);
      const int begin = x;
      while (x < values.cols && at(x) == value) ++x;
      if (value != 0) regions[value].push_back({y, begin, x});
    }
  }
  return regions;
}

// Soft edges and JPEG noise are cut at half of white. Low values are numbers, and all count.
Mask foreground_of(const cv::Mat& pixels) {
  cv::Mat brightest;
  cv::reduce(pixels.reshape(1, static_cast<int>(pixels.total())), brightest, 1, cv::REDUCE_MAX);
  const bool has_white = pixels.depth() == CV_8U && cv::norm(pixels, cv::NORM_INF) > 200;
  return mask_from_image(brightest.reshape(1, pixels.rows) > (has_white ? 127 : 0));
}

// The name of a mask's image, give or take its extension, or empty if the file is no mask.
std::string image_name_of(const Path& file, const AnnotationSource& source) {
  Path name;
  bool is_mask = false;
  for (const Path& folder : file.parent_path().lexically_relative(source.root())) {
    is_mask = is_mask || is_mask_folder(folder);
    if (!is_mask_folder(folder)) name /= folder;
  }
  const std::string stem = file.stem();
  for (const std::string_view ending : {"_cp_masks", "_masks", "_mask", "-mask", "_gt", "_label"}) {
    if (to_lower(stem).ends_with(ending)) {
      const std::string shorter = name / (stem.substr(0, stem.size() - ending.size()) + ".png");
      if (!source.find_image(shorter, file).empty()) return shorter;
    }
  }
  return is_mask ? name / file.filename() : Path();
}

struct Pair {
  Path mask;
  std::string name;
  Path image;  // Empty if it is missing.
};

std::vector<Pair> find_pairs(const AnnotationSource& source) {
  std::vector<Pair> pairs;
  if (source.is_one_file()) return pairs;
  for (const Path& file : source.offered({".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg"})) {
    const std::string name = image_name_of(file, source);
    if (!name.empty()) pairs.push_back({file, name, source.find_image(name, file)});
  }
  return pairs;
}

// What the files beside the masks say about their values.
struct Legend {
  std::map<int, std::string> classes;
  std::map<std::pair<std::string, int>, std::string> objects;  // By mask file and value.
};

Legend read_legend(const AnnotationSource& source) {
  Legend legend;
  for (const Path& file : source.offered({".txt", ".csv"})) {
    const std::string name = to_lower(file.filename().native());
    if (name == "classes.txt") {
      const std::vector<std::string> names = read_lines(file);
      int value = !names.empty() && column_key(names[0]) == "background" ? 0 : 1;
      for (const std::string& each : names) legend.classes[value++] = each;
    } else if (name == "labelmap.txt") {
      for (const std::string& line : read_lines(file)) {  // name:red,green,blue::
        const auto fields = split(line, ':');
        const auto colour = split(fields.size() > 1 ? fields[1] : "", ',');
        if (line.starts_with('#')) continue;
        const auto level = [&](int channel) {
          const auto number = colour.size() == 3 ? parse_number(colour[channel]) : std::nullopt;
          if (!fields[0].empty() && number >= 0 && number <= 255) return static_cast<int>(*number);
          throw FileError(file, "\"{:.60}\" is not name:red,green,blue", line);
        };
        legend.classes[value_of(level(0), level(1), level(2))] = fields[0];
      }
    } else if (name == "objects.csv") {
      TableReader table(file, {.expected = {"mask", "value", "label"}});
      const Column mask = table.require({"mask"});
      const Column value = table.require({"value"});
      const Column label = table.require({"label"});
      std::map<std::string, std::string> first_spellings;
      while (table.next()) {
        const std::string_view typed = table.text(label);
        const auto level = table.integer(value);
        if (!level || typed.empty()) throw table.error("it needs a value and a label");
        const Path mask_file = file.parent_path() / portable_path(table.text(mask));
        legend.objects[{mask_file, *level}] =
            first_spellings.try_emplace(class_key(typed), typed).first->second;
      }
    }
  }
  return legend;
}

// From masks spread over the set. One value, or one with a thin fringe of others, is binary.
// An instance is in one piece, give or take an occlusion, while a class is often in many.
std::string guess_meaning(const std::vector<Pair>& pairs) {
  constexpr std::size_t kMasksToLookAt = 24;
  std::set<int> values;
  double regions = 0;
  double scattered = 0;
  double pixels = 0;
  double white = 0;
  bool numbered = true;  // Instances are numbered from 1; classes keep their values.
  for (std::size_t at = 0; at < pairs.size(); at += 1 + pairs.size() / kMasksToLookAt) {
    const std::string bytes = read_file(pairs[at].mask);
    if (bytes.starts_with("\xff\xd8")) return "binary";  // JPEG keeps no exact values.
    Regions found;
    try {
      found = regions_of(decode_image(bytes));
    } catch (const Error&) {
      continue;  // It is named when its turn comes.
    }
    for (const auto& [value, mask] : found) {
      values.insert(value);
      ++regions;
      scattered += connected_regions(mask).size() > 1 ? 1 : 0;
      pixels += area(mask);
      white += value == 255 ? area(mask) : 0;
    }
    numbered = numbered &&
               (found.empty() || found.size() > 8 || found.rbegin()->first == std::ssize(found));
  }
  if (values.size() <= 1 || (values.size() > 16 && white > pixels / 2)) return "binary";
  return numbered && scattered <= regions / 4 ? "instances" : "classes";
}

}  // namespace

bool holds_label_masks(const AnnotationSource& source) {
  return std::ranges::any_of(find_pairs(source),
                             [](const Pair& pair) { return !pair.image.empty(); });
}

void read_label_masks(const AnnotationSource& source, AnnotationSetBuilder& builder) {
  const std::vector<Pair> pairs = find_pairs(source);
  const Legend legend = read_legend(source);
  std::string meaning = source.options().mask_values;
  if (meaning == "auto" && !legend.objects.empty()) meaning = "instances";
  if (meaning == "auto" && !legend.classes.empty()) meaning = "classes";
  if (meaning == "auto") {
    meaning = guess_meaning(pairs);
    builder.progress().note(fmt::format(
        "The masks are read as with --mask-values {}; give another if that is wrong.", meaning));
  }
  for (const auto& [value, name] : legend.classes) {
    if (value != 0) builder.class_named(name);
  }
  for (const Pair& pair : pairs) builder.pass_over(pair.mask);
  for (const Pair& pair : pairs) {
    const FilePlace place{pair.mask};
    cv::Mat pixels;
    try {
      pixels = decode_image(read_file(pair.mask));
    } catch (const Error& error) {
      builder.problem("unreadable_labels", place, "{}; its image is left out", error.what());
      builder.pass_over(pair.image);
      continue;
    }
    const auto image = builder.add_image(
        {.name = pair.name, .file = pair.image, .label_file = pair.mask, .size = pixels.size()},
        place);
    if (!image || !builder.is_labelled_by(*image, place)) continue;
    // Without a legend, the class is the folder that the image is filed in.
    std::string filed_as = Path(builder.image(*image).name).parent_path().filename();
    if (filed_as.empty()) filed_as = "object";
    const auto add = [&](const std::string& label, Mask mask) {
      builder.add_object(
          *image, {.class_index = builder.class_named(label), .mask = std::move(mask)}, place);
    };
    if (meaning == "binary") {
      for (Mask& part : connected_regions(foreground_of(pixels))) add(filed_as, std::move(part));
      continue;
    }
    for (auto& [value, mask] : regions_of(pixels)) {
      if (meaning == "instances") {
        const auto listed = legend.objects.find({pair.mask, value});
        add(listed != legend.objects.end() ? listed->second : filed_as, std::move(mask));
      } else if (legend.classes.empty() || legend.classes.contains(value)) {
        const std::string label =
            legend.classes.empty() ? fmt::format("class_{}", value) : legend.classes.at(value);
        for (Mask& part : connected_regions(mask)) add(label, std::move(part));
      } else {
        builder.problem("unknown_classes", place,
                        "value {} is not in the list of classes; its {} pixels are left out", value,
                        area(mask));
      }
    }
  }
  builder.add_unlabelled_images();
}

}  // namespace fulmar
