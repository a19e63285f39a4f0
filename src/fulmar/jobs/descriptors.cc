// `descriptors`: the features that classic classifiers see, as a table.

#include "fulmar/traits/descriptors/descriptors.h"

#include <opencv2/core/utility.hpp>

#include "fulmar/formats/crop_limit.h"
#include "fulmar/formats/labelled_crops.h"
#include "fulmar/jobs/in_order.h"
#include "fulmar/jobs/job.h"
#include "fulmar/jobs/threads.h"
#include "fulmar/store/crops.h"
#include "fulmar/store/rows.h"
#include "fulmar/store/selection.h"

namespace fulmar {
namespace {

constexpr int kFewestPixels = 12;

struct DescriptorsOptions {
  Path input;
  std::vector<std::string> families;
  std::optional<int> threads;

  void declare(Settings& settings) {
    settings.add("input", input, "A dataset, an image or a folder of images").positional();
    settings.add(
        "descriptors", families,
        "Any of shape,hu,zernike,fourier,intensity,hog,lbp,haralick,colour; by default all");
    declare_threads(settings, threads);
  }
};

// An image file, or a stored object.
struct DescribedRow {
  std::string name;
  std::string label;
  RowId object_id = 0;
  std::string reason;  // Why it has no values.
  std::optional<Crop> crop;
  Mask mask;
  std::vector<float> values;
};

std::vector<DescribedRow> list_rows(const Path& input, const Dataset* dataset) {
  std::vector<DescribedRow> rows;
  if (dataset != nullptr) {
    select_objects(*dataset, {}, [&](const SelectedObject& object) {
      rows.push_back({object.name, object.taxon_id ? object.label : "", object.id,
                      object.touches_border ? "cut by the border" : ""});
    });
  } else if (std::filesystem::is_directory(input)) {
    for (const Path& file : list_crop_files(input)) {
      rows.push_back({file, file.lexically_relative(input).parent_path().filename()});
    }
    if (rows.empty()) throw FileError(input, "holds no images");
  } else {
    rows.push_back({.name = input, .crop = Crop{read_crop_file(input)}});
  }
  return rows;
}

void describe(DescribedRow& row, std::span<const std::string> families) {
  if (row.object_id == 0 && !row.crop) row.crop = {read_crop_file(row.name)};
  if (!row.crop) throw Error("it has no crop");
  refuse_huge_crop(row.crop->pixels);
  const cv::Rect window(row.crop->origin, row.crop->pixels.size());
  if (row.mask.empty() || (bounds(row.mask) & window).empty()) {
    const DescribedPicture described = describe_picture(flat_fielded(*row.crop), families);
    if (described.box.empty()) throw Error("nothing stands out");
    if (described.box.area() >= kFewestPixels) row.values = described.values;
  } else if (const Mask seen = mask_from_image(mask_to_image(row.mask, window), window.tl());
             area(seen) >= kFewestPixels) {
    row.values = describe_object(*row.crop, seen, families);
  }
  if (row.values.empty()) throw Error("under {} pixels", kFewestPixels);
}

void list_descriptors(DescriptorsOptions& options, JobContext& context) {
  const std::vector<std::string> families = parse_descriptor_families(options.families);
  if (!std::filesystem::exists(options.input))
    throw FileError(options.input, "there is no such file or folder");
  const auto dataset =
      is_dataset(options.input) ? std::make_unique<Dataset>(options.input) : nullptr;
  std::vector<DescribedRow> rows = list_rows(options.input, dataset.get());
  std::vector<std::string> columns = descriptor_names(families);
  columns.insert(columns.begin(), {dataset ? "id" : "file", "label", "reason"});
  context.output.columns(columns);

  std::size_t started = 0, done = 0;
  const auto fetch = [&]() -> std::optional<DescribedRow> {
    context.progress.throw_if_cancelled();
    if (started == rows.size()) return std::nullopt;
    DescribedRow row = std::move(rows[started++]);
    if (dataset && row.reason.empty()) {
      row.crop = read_crop(*dataset, row.object_id);
      row.mask = read_details(*dataset, row.object_id).mask;
    }
    return row;
  };
  const auto work = [&](DescribedRow row) {
    try {
      if (row.reason.empty()) describe(row, families);
    } catch (const Error& error) {
      row.reason = error.what();
    }
    return row;
  };
  const auto print = [&](const DescribedRow& row) {
    std::vector<Cell> cells = {row.name, row.label, row.reason};
    for (const float value : row.values) cells.emplace_back(static_cast<double>(value));
    cells.resize(columns.size());
    context.output.row(cells);
    context.progress.update("Describing", ++done, rows.size());
  };
  run_on_threads(options.threads, [&] { work_in_order(8, fetch, work, print); });
}

const JobRegistration<DescriptorsOptions> registration(
    "descriptors", "Print Hu, Zernike, Fourier, HOG, LBP, Haralick and other features as CSV",
    list_descriptors);

}  // namespace
}  // namespace fulmar
