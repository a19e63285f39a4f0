// `table`: a dataset's results as rows.

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/core/text.h"
#include "fulmar/jobs/binned_table.h"
#include "fulmar/jobs/labelling/tag_table.h"
#include "fulmar/jobs/result_tables.h"
#include "fulmar/jobs/still_counts.h"
#include "fulmar/jobs/traits/trait_tables.h"
#include "fulmar/jobs/video/video_tables.h"
#include "fulmar/store/crowded_frames.h"
#include "fulmar/store/survey_correction.h"

namespace fulmar {
namespace {

const std::vector<std::string> kTables{
    "objects",   "frames",      "concentration", "sizes",    "counts",
    "traits",    "equations",   "biomass",       "spectrum", "distributions",
    "diversity", "morphospace", "individuals",   "cover",    "tags"};
// These have no bins of water.
const std::set<std::string> kLists{"objects", "frames", "traits", "equations", "morphospace"};

struct TableOptions {
  SurveyOptions survey;
  std::string table;
  std::vector<std::string> by;
  SlopeRange slope;
  TraitTableOptions traits;
  VideoCountOptions video;

  void declare(Settings& settings) {
    settings
        .add("datasets", survey.datasets,
             fmt::format("One or more datasets, then which table: {}", fmt::join(kTables, ", ")))
        .positional();
    settings.add("table", table, "Which table, if it is not given after the datasets")
        .choices(kTables);
    settings.add("by", by,
                 "Split by depth:METRES, time:SECONDS (or 10min, 1h, 1d, month, year), profile, "
                 "direction, sample, frame or label; several may be given");
    settings.add("slope-from", slope.from, "Smallest size in the fit of the slope").unit("um");
    settings.add("slope-to", slope.to, "Largest size in the fit of the slope").unit("um");
    survey.declare(settings);
    traits.declare(settings);
    video.declare(settings);
  }
};

std::vector<std::string> column_names(std::string_view words) {
  const std::vector<std::string_view> names = split(words, ' ');
  return {names.begin(), names.end()};
}

void list_objects(Survey& survey, JobOutput& output) {
  output.columns(column_names(
      "id frame time x_px y_px area_px esd_um major_um minor_um touches_border label score status "
      "depth_m latitude longitude esd_px major_px minor_px box_x_px box_y_px box_width_px "
      "box_height_px weight track sample dataset"));
  survey.for_each_sighting([&](const Sighting& sighting, const SelectedObject& object) {
    const Shape shape = object.shape.value_or(Shape{NAN, NAN, NAN, NAN, NAN});
    const Box box = object.box.value_or(Box{NAN, NAN, NAN, NAN});
    const Whereabouts& where = object.where;
    const Dataset& dataset = *survey.samples()[survey.parcels()[sighting.parcel].sample].dataset;
    // clang-format off
    output.row({object.name, object.frame_name, time_text(where.time),
                shape.x_px, shape.y_px, shape.area_px,
                object.esd_um(), object.to_um(shape.major_px), object.to_um(shape.minor_px),
                object.touches_border, survey.labels()[sighting.label], object.score, object.status,
                where.depth_m, where.latitude, where.longitude,
                shape.esd_px(), shape.major_px, shape.minor_px, box.x, box.y, box.width, box.height,
                sighting.weight, object.track.value_or(object.id),
                object.sample->name, dataset.file().string()});
    // clang-format on
  });
}

void list_frames(Survey& survey, JobOutput& output) {
  std::vector<std::int64_t> objects(survey.parcels().size());
  survey.for_each_sighting(
      [&](const Sighting& sighting, const auto&) { ++objects[sighting.parcel]; },
      ObjectFields::kForCounting);
  output.columns({"frame", "time", "status", "objects", "volume_l", "reason", "depth_m", "latitude",
                  "longitude", "weight", "brightness", "noise", "coverage", "sample", "dataset"});
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const Parcel& parcel = survey.parcels()[index];
    const auto& [dataset, sample] = survey.samples()[parcel.sample];
    const FrameRecord frame = survey.describe(parcel);
    const Whereabouts& where = frame.where;
    const bool counts = parcel.left_out.empty();
    output.row(
        {frame.name, time_text(parcel.time), counts ? kStatusOk : parcel.left_out, objects[index],
         !counts               ? Cell(0)
         : survey.has_volume() ? Cell(parcel.volume_l)
                               : Cell(),
         frame.reason, parcel.depth_m, where.latitude, where.longitude, parcel.weight,
         frame.brightness, frame.noise, frame.coverage, sample.name, dataset->file().string()});
  }
}

void list_concentrations(Survey& survey, const Grouping& grouping, JobOutput& output) {
  ConcentrationTally tally(bin_or_refuse(survey, survey.parcels(), grouping), survey.linger());
  require_volume(survey);
  survey.for_each_sighting([&](const Sighting& sighting, const auto&) { tally.add(sighting); },
                           ObjectFields::kForCounting);
  const SurveyCorrection correction(survey);
  correction.apply(tally);
  write_concentrations(survey, tally, output);
  write_facts(survey, tally.binning(), output);
  if (correction.is_active()) output.fact("corrected_by", "random subsample, where it covers");
}

void list_sizes(Survey& survey, const Grouping& grouping, const SlopeRange& range,
                JobContext& context) {
  const std::vector<Parcel> parcels = survey.sized_parcels();
  SizeTallies sizes{bin_or_refuse(survey, parcels, grouping)};
  if (!survey.has_pixel_size()) {
    context.progress.warn(
        "sizes are in pixels; give `process` or `import` --pixel-size for micrometres");
  }
  const VolumeFactors crowding(survey);
  SizeTally all;
  std::int64_t unmeasured = 0;
  survey.for_each_sighting(
      [&](const Sighting& sighting, const SelectedObject& object) {
        if (sizes.binning.bin_of[sighting.parcel] < 0) return;
        const std::optional<double> diameter = survey.diameter(object);
        const double volume_factor = crowding.of(sighting, object);
        sizes.add(sighting, diameter, volume_factor);
        all.add(diameter.value_or(0), sighting.weight * parcels[sighting.parcel].weight,
                volume_factor);
        unmeasured += !diameter;
      },
      ObjectFields::kForCounting);
  write_sizes(survey, sizes, range, context.output);
  const SizeSpectrum spectrum = all.spectrum(range);
  context.output.fact("objects", spectrum.total.count);
  context.output.fact("objects_without_size", unmeasured);
  context.output.fact(survey.has_pixel_size() ? "d50_um" : "d50_px", spectrum.d50);
  context.output.fact("slope", spectrum.slope);
  write_facts(survey, sizes.binning, context.output);
}

void table(TableOptions& options, JobContext& context) {
  std::vector<Path>& datasets = options.survey.datasets;
  const auto named = std::ranges::find_first_of(datasets, kTables, {},
                                                [](const Path& path) { return path.string(); });
  if (options.table.empty() && named != datasets.end()) {
    options.table = named->string();
    datasets.erase(named);
  }
  if (options.table.empty() || datasets.empty()) {
    throw UsageError("name a dataset and then a table: {}", fmt::join(kTables, ", "));
  }
  const bool is_list = kLists.contains(options.table);
  if ((is_list || options.table == "counts") && !options.by.empty())
    throw UsageError("--by is not for the table {}", options.table);
  if (!is_list && options.survey.filter.include_left_out) {
    throw UsageError("--include-left-out is for the tables objects and frames, and other lists");
  }
  const Grouping grouping = parse_grouping(options.by);
  options.survey.filters_each_object = is_list && options.table != "frames";
  Survey survey(options.survey);
  if (options.table == "objects") return list_objects(survey, context.output);
  if (options.table == "frames") return list_frames(survey, context.output);
  if (options.table == "concentration")
    return list_concentrations(survey, grouping, context.output);
  if (options.table == "counts") return write_still_counts(survey, context.output);
  if (options.table == "sizes") return list_sizes(survey, grouping, options.slope, context);
  if (options.table == "individuals")
    return list_individuals(survey, grouping, options.video, context);
  if (options.table == "cover") return list_cover(survey, grouping, context);
  if (options.table == "tags") return list_tags(survey, grouping, context.output);
  list_trait_table(options.table, survey, grouping, options.slope, options.traits, context);
}

const JobRegistration<TableOptions> registration(
    "table",
    "Print objects, concentrations, sizes, traits, biomass, counts in video and more as CSV",
    table);

}  // namespace
}  // namespace fulmar
