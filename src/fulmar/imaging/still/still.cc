#include "fulmar/imaging/still/still.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"
#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/still/field.h"
#include "fulmar/imaging/still/filters.h"
#include "fulmar/imaging/still/methods.h"
#include "fulmar/imaging/still/touching.h"

namespace fulmar {
namespace {

constexpr int kSmallestSidePx = 8;

const std::vector<std::pair<std::string, StillObjects (*)(const Still&, const StillOptions&)>>
    kMethods = {{"otsu", by_otsu},
                {"adaptive", by_adaptive_level},
                {"edge", by_edges},
                {"region-growing", by_region_growing},
                {"k-means", by_k_means},
                {"contrast", by_contrast},
                {"seams", [](const Still& still, const StillOptions& options) -> StillObjects {
                   return by_seams(still, options);
                 }}};

StillObjects split_and_weed(StillObjects found, const StillOptions& options) {
  const TouchingOptions touching{
      .watershed = options.split != "concavity",
      .concavity = options.split != "watershed",
      .neck = options.neck.value_or(options.is_colonies() ? 0.93 : 0.8),
      .into_convex_pieces = !options.is_colonies() && found.touching != Touching::kMany,
      .min_area_px = options.limits.min_area_px};
  for (StillObject& object : std::exchange(found.objects, {})) {
    std::vector<Mask> pieces = found.touching != Touching::kApart && options.split != "none"
                                   ? split_touching(object.mask, touching)
                                   : std::vector<Mask>{std::move(object.mask)};
    for (Mask& piece : pieces) {
      const Shape shape = pieces.size() == 1 && object.shape ? *object.shape : shape_of(piece);
      // Scratches, writing and slivers of the rim.
      const bool is_mark = options.is_colonies() &&
                           (shape.minor_px < 0.25 * shape.major_px || convex_share(piece) < 0.6);
      if (!is_mark && shape.area_px >= options.limits.min_area_px) {
        found.objects.push_back({std::move(piece), shape});
      }
    }
  }
  return found;
}

double share_of_area(const std::vector<StillObject>& objects, const auto& counts) {
  double counted_px = 0, all_px = 1e-9;
  for (const StillObject& object : objects) {
    all_px += area(object.mask);
    if (counts(object.mask)) counted_px += area(object.mask);
  }
  return counted_px / all_px;
}

// Tries the methods with the strongest assumptions first, and takes one whose objects account for
// the image's edges. Outlining the edges themselves assumes least.
std::pair<std::string, StillObjects> choose_method(const Still& still, const cv::Mat1f& edges,
                                                   const StillOptions& options) {
  if (options.is_colonies())
    return {"contrast", split_and_weed(by_contrast(still, options), options)};
  // Phase contrast is grey. In colour, the grains of a ciliate look much like packed cells.
  if (SeamReport cells = by_seams(still, options);
      cells.fit > (still.planes.size() == 1 ? 0.58 : 0.76)) {
    return {"seams", split_and_weed(std::move(cells), options)};
  }
  StillObjects crowd = split_and_weed(as_a_crowd(still, options), options);
  drop_debris(crowd.objects, edges, options.debris_share);
  const double in_small_objects = share_of_area(
      crowd.objects, [&](const Mask& mask) { return area(mask) < 0.15 * still.field.total(); });
  if (crowd.objects.size() >= 10 && in_small_objects > 0.6) return {"otsu", std::move(crowd)};

  StillObjects solids = by_contrast(still, options);
  drop_debris(solids.objects, edges, options.debris_share);
  if (edges_explained(edges, still.field, solids.objects, 4) > 0.9 &&
      edges_explained(edges, still.field, solids.objects, -4) < 0.4) {
    const std::size_t clumps = solids.objects.size();
    solids = split_and_weed(std::move(solids), options);
    const auto is_convex = [](const Mask& mask) { return convex_share(mask) > 0.88; };
    if (share_of_area(solids.objects, is_convex) > 0.7 && solids.objects.size() <= 3 * clumps) {
      return {"contrast", std::move(solids)};
    }
  }
  return {"edge", split_and_weed(by_edges(still, options), options)};
}

// Narrows `still` to the sample, and returns where that part lies.
cv::Rect narrow_to_field(Still& still, const StillOptions& options, StillReport& report) {
  cv::Rect box({}, still.field.size());
  if (!options.find_field) return box;
  if (options.is_colonies() || has_black_corners(still)) report.disc = find_disc(still);
  // A field stop fills the picture; anything smaller is an organism on a dark field.
  if (report.disc && !options.is_colonies() &&
      report.disc->size.height < 0.75 * std::min(box.width, box.height)) {
    report.disc.reset();
  }
  if (report.disc) {
    still.field = 0;
    cv::ellipse(still.field, *report.disc, 255, cv::FILLED);
    box = cv::boundingRect(still.field);
  } else {
    box = inside_frame(still);
  }
  still = still.within(box);
  return box;
}

UsableArea usable_area_of(const cv::Mat1b& field, cv::Point origin) {
  cv::Mat1b cells((field.rows + kCellPx - 1) / kCellPx, (field.cols + kCellPx - 1) / kCellPx, 255);
  for (const PixelRun& run : mask_from_image(~field)) {
    cells.row(run.y / kCellPx).colRange(run.begin / kCellPx, (run.end - 1) / kCellPx + 1) = 0;
  }
  return {{origin, field.size()}, cells};
}

// Border weights hold for a field that falls at random, and then add about half as many cells as
// are cut. But people move a slide until a colony or a filament fits, and nothing is missing then.
// The half cell leaves sparse random fields their full weights.
void make_good_only_what_is_cut(std::vector<FoundObject>& objects) {
  double allowed = 0.5;
  double added = 0;
  for (const FoundObject& object : objects) {
    allowed += object.touches_border ? 1 : 0;
    added += object.touches_border ? 0 : object.weight - 1;
  }
  if (added <= allowed) return;
  for (FoundObject& object : objects) {
    if (!object.touches_border) object.weight = 1 + (object.weight - 1) * allowed / added;
  }
}

void measure_objects(StillObjects found, const Still& still, cv::Point origin,
                     const StillOptions& options, StillReport& report) {
  const UsableArea usable = usable_area_of(still.field, origin);
  const double field_px = cv::countNonZero(still.field);
  report.usable_px = options.is_colonies() ? field_px : usable.area_px();
  if (!options.is_colonies() || !options.find_field) {
    report.share_in_view = 1;
  } else if (report.disc) {
    report.share_in_view =
        std::min(field_px / (std::numbers::pi / 4 * report.disc->size.area()), 1.0);
    if (report.share_in_view > 0.99) report.share_in_view = 1;
  } else {
    report.reason = "no plate was found, so the whole image was searched";
  }
  report.bright_objects = found.bright;
  cv::Mat1b covered(still.field.size(), 0);
  for (const StillObject& object : found.objects) paint(covered, object.mask);
  report.coverage = cv::countNonZero(covered) / field_px;
  const double field_level = quantile_of(still.grey(), still.field & ~covered, 0.5);
  report.brightness *= field_level;
  cv::Mat1b inner;
  cv::erode(still.field, inner, cv::Mat(), {-1, -1}, 1, cv::BORDER_CONSTANT, 0);

  std::ranges::sort(found.objects, {}, &StillObject::mask);
  for (StillObject& own : found.objects) {
    const double level = mean_over(still.grey(), own.mask);
    const bool reaches_rim = std::ranges::any_of(own.mask, [&](const PixelRun& run) {
      return inner(run.y, run.begin) == 0 || inner(run.y, run.end - 1) == 0;
    });
    FoundObject& object =
        report.objects.emplace_back(shifted(std::move(own.mask), origin), *own.shape);
    object.shape.x_px += origin.x;
    object.shape.y_px += origin.y;
    object.extent = bounds(object.mask);
    object.contrast = std::abs(level - field_level) / std::max({level, field_level, 1e-6});
    // A plate is the whole sample, so a colony on its rim counts as any other.
    object.touches_border =
        options.is_colonies() ? reaches_rim : usable.touches_border(object.extent);
    if (options.is_colonies()) continue;
    object.weight = object.touches_border ? 0 : usable.border_weight(object.extent.size());
  }
  if (!options.is_colonies()) make_good_only_what_is_cut(report.objects);
}

StillReport left_out(StillReport report, std::string status, std::string reason) {
  report.status = std::move(status);
  report.reason = std::move(reason);
  report.regions = std::exchange(report.objects, {}).size();
  return report;
}

}  // namespace

void StillOptions::declare(Settings& settings) {
  std::vector<std::string> methods = {"auto"};
  for (const auto& [name, method] : kMethods) methods.push_back(name);
  settings.add("preset", preset, "Frames from a moving camera, or still images of slides or plates")
      .choices({"frames", "micrograph", "colonies"});
  settings.add("find-field", find_field,
               "Stills: keep to the plate, or to the inside of a field stop or black frame");
  settings.add("denoise", denoise, "Stills: the filter against noise")
      .choices({"none", "gaussian", "median", "bilateral"});
  settings.add("denoise-radius", denoise_px, "Stills: its reach").unit("px").range(0.3, 10);
  settings.add("flat-field", flat_field,
               "Stills: even out the light, as the image itself shows it");
  settings.add("clahe", clahe, "Stills: raise local contrast up to this clip limit; 0 does not")
      .range(0, 40);
  settings.add("segmentation", segmentation, "Stills: how objects are told from the field")
      .choices(methods);
  settings
      .add("cell-width", cell_width_px, "Stills: for seams and adaptive; else read from the image")
      .unit("px")
      .range(2, 1000);
  settings
      .add("debris", debris_share,
           "Stills: edge drops what has under this share of the usual edges")
      .range(0, 1);
  settings.add("split", split, "Stills: how objects that touch are split")
      .choices({"both", "watershed", "concavity", "none"});
  settings
      .add("neck", neck,
           "Stills: split where an object narrows to this share: 0.8, or 0.93 for colonies")
      .range(0, 1);
}

StillReport segment_still(const cv::Mat& image, const StillOptions& options) {
  const cv::Rect whole({}, image.size());
  const cv::Rect region = options.region.empty() ? whole : options.region;
  if ((region & whole) != region) {
    throw Error("--region reaches beyond its {} x {} pixels", image.cols, image.rows);
  }
  if (!options.empty_field.empty() && options.empty_field.size() != image.size()) {
    throw Error("it has {} x {} pixels, and the empty field has {} x {}", image.cols, image.rows,
                options.empty_field.cols, options.empty_field.rows);
  }
  StillReport report;
  if (region.area() > kMostStillPixels) {
    return left_out(report, "too_large",
                    fmt::format("it has over {} million pixels; take a part with --region",
                                kMostStillPixels / 1'000'000));
  }
  Still still = to_still(image(region));
  double darkest = 0, brightest = 0;
  cv::minMaxLoc(still.grey(), &darkest, &brightest);
  if (darkest == brightest) return left_out(report, "blank", "all of its pixels are the same");
  if (std::min(region.width, region.height) < kSmallestSidePx) {
    return left_out(report, "blank", fmt::format("it is under {} pixels wide", kSmallestSidePx));
  }
  report.brightness = white_level(image(region));
  const cv::Rect box = narrow_to_field(still, options, report) + region.tl();
  if (report.disc) report.disc->center += cv::Point2f(region.tl());

  if (options.denoise != "none") denoise(still, options.denoise, options.denoise_px);
  if (!options.empty_field.empty()) flatten(still, to_still(options.empty_field(box)));
  if (options.flat_field) flatten(still, estimate_empty_field(still));
  if (options.clahe > 0) equalise(still, options.clahe);

  // Any threshold would find objects in noise. Soft edges stand out only in a smaller copy.
  const cv::Mat1f edges = edge_strength(still);
  const auto shows_edges = [&](const Still& view, const cv::Mat1f& strengths) {
    const cv::Rect inner =
        widened({{}, strengths.size()}, -2);  // Mirroring adds noise at the sides.
    return !inner.empty() &&
           cv::norm(strengths(inner), cv::NORM_INF) > faintest_edge(view, strengths, options);
  };
  StillObjects found;
  report.method = "none";
  if (const Still small = still.shrunk(std::max({box.width / 4, box.height / 4, 64}));
      !shows_edges(still, edges) && !shows_edges(small, edge_strength(small))) {
    report.reason = "nothing stands out from the field";
  } else if (options.segmentation == "auto") {
    std::tie(report.method, found) = choose_method(still, edges, options);
  } else {
    report.method = options.segmentation;
    const auto method =
        std::ranges::find(kMethods, report.method, &decltype(kMethods)::value_type::first);
    found = split_and_weed(method->second(still, options), options);
  }
  measure_objects(std::move(found), still, box.tl(), options, report);
  if (100 * report.coverage > options.limits.max_coverage_percent ||
      std::ssize(report.objects) > options.limits.max_objects) {
    return left_out(report, "overcrowded",
                    fmt::format("too numerous to count: {} objects cover {:.0f}% of it",
                                report.objects.size(), 100 * report.coverage));
  }
  return report;
}

}  // namespace fulmar
