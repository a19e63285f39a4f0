#include "fulmar/jobs/traits/trait_tables.h"

#include <fmt/ranges.h>

#include <sstream>

#include "fulmar/jobs/binned_table.h"
#include "fulmar/jobs/result_tables.h"
#include "fulmar/jobs/traits/biomass_table.h"
#include "fulmar/jobs/traits/community.h"
#include "fulmar/jobs/traits/morphospace.h"
#include "fulmar/store/survey_correction.h"

namespace fulmar {
namespace {

constexpr std::size_t kComponents = 4;

TraitSurvey::Choose always(TraitEffort effort) {
  return
      [effort](const Sighting& /*sighting*/, const SelectedObject& /*object*/) { return effort; };
}

// Six digits are more than any trait has.
Cell rounded(double number) {
  if (!std::isfinite(number) || number == 0 || std::abs(number) >= 1e6) return std::round(number);
  const double scale = std::pow(10, 6 - std::ceil(std::log10(std::abs(number))));
  return std::round(number * scale) / scale;
}

void list_traits(TraitSurvey& traits, const std::vector<std::string>& wanted, JobContext& context) {
  const Survey& survey = traits.survey();
  if (!survey.has_pixel_size()) {
    context.progress.warn(
        "there is no pixel size, so lengths are only in the _px columns and nothing is inferred; "
        "give `process` or `import` --pixel-size");
  }
  std::vector<std::string> names{"id", "source"};
  std::vector<std::size_t> columns;
  for (const std::string& name : wanted.empty() ? traits.columns() : wanted) {
    names.push_back(name);
    columns.push_back(traits.column(name));
  }
  names.insert(names.end(),
               {"biovolume_method", "posture", "equations", "reason", "label", "status", "frame",
                "time", "depth_m", "weight", "track", "sample", "dataset"});
  context.output.columns(names);
  std::vector<Cell> cells;
  traits.for_each(always(traits.effort_for(wanted)), [&](const Sighting& sighting,
                                                         const SelectedObject& object,
                                                         const TraitRow& row) {
    const Dataset& dataset = *survey.samples()[survey.parcels()[sighting.parcel].sample].dataset;
    // An annotation's own source is the file of labels.
    cells = {object.name, object.frame_id ? object.frame_name : object.source};
    for (const std::size_t column : columns) cells.push_back(rounded(row.numbers[column]));
    cells.insert(cells.end(),
                 {row.biovolume_method, row.posture, row.equations, row.reason,
                  survey.labels()[sighting.label], object.status, object.frame_name,
                  time_text(object.where.time), object.where.depth_m, sighting.weight,
                  object.track.value_or(object.id), object.sample->name, dataset.file().string()});
    context.output.row(cells);
  });
}

void list_equations(const EquationSet& equations, TableSink& table) {
  table.columns({"name", "trait", "input", "a", "b", "c", "input_from", "input_to",
                 "temperature_from_c", "temperature_to_c", "per_cell", "citation", "taxa"});
  for (const TraitEquation& each : equations.equations()) {
    table.row({each.name, each.trait, each.input, each.a, each.b, each.c, each.input_from,
               each.input_to, each.temperature_from_c, each.temperature_to_c, each.per_cell,
               each.citation, fmt::format("{}", fmt::join(each.taxa, "|"))});
  }
}

void list_morphospace(TraitSurvey& traits, const std::vector<std::string>& names,
                      JobOutput& output) {
  Morphospace space(traits, names);
  traits.for_each(always(traits.effort_for(names)), std::bind_front(&Morphospace::add, &space));
  const std::optional<Morphospace::Layout> layout = space.lay_out(kComponents);
  if (!layout) {
    throw FileError(traits.survey().datasets().front().file(),
                    "a morphospace needs three objects with two traits each; `table traits` says "
                    "why they are missing");
  }
  std::vector<std::string> columns{"id", "label"};
  for (std::size_t axis = 1; axis <= layout->scores.columns; ++axis)
    columns.push_back(fmt::format("pc{}", axis));
  output.columns(columns);
  for (std::size_t row = 0; row < layout->members.size(); ++row) {
    std::vector<Cell> cells{layout->members[row]->name,
                            traits.survey().labels()[layout->members[row]->label]};
    for (const float score : layout->scores[row]) cells.push_back(rounded(score));
    output.row(cells);
  }
  for (std::size_t axis = 0; axis < layout->scores.columns; ++axis) {
    output.fact(columns[2 + axis] + "_variance_share", layout->components.variance_share[axis]);
  }
  std::ostringstream loadings;
  JsonRowWriter writer(loadings);
  layout->write_loadings(writer);
  writer.finish();
  output.detail("loadings", loadings.str());
}

// Feeds a table the objects of its bins.
template <class Table>
void fill(Table& table, TraitSurvey& traits, const Binning& binning, TraitEffort effort) {
  traits.for_each(
      [&](const Sighting& sighting, const SelectedObject& /*object*/) {
        return binning.bin_of[sighting.parcel] >= 0 && sighting.weight > 0 ? effort
                                                                           : TraitEffort::kSkip;
      },
      [&](const Sighting& sighting, const SelectedObject& object, const TraitRow& row) {
        table.add(sighting, object, row);
      });
}

}  // namespace

void TraitTableOptions::declare(Settings& settings) {
  traits.declare(settings);
  settings.add("trait", names,
               "Traits, distributions and morphospace: only this trait; may be repeated");
}

void list_trait_table(const std::string& table, Survey& survey, const Grouping& grouping,
                      const SlopeRange& slope, TraitTableOptions options, JobContext& context) {
  JobOutput& output = context.output;
  const bool is_sum = table == "biomass" || table == "spectrum";
  // A cut object that still has a weight is in the count, so what there is of it is in the sum.
  options.traits.measure_cut = options.traits.measure_cut || is_sum;
  TraitSurvey traits(survey, options.traits, context.progress);
  if (table == "traits") return list_traits(traits, options.names, context);
  if (table == "equations") return list_equations(traits.equations(), output);
  if (table == "morphospace") return list_morphospace(traits, options.names, output);

  const std::vector<Parcel> sized = is_sum ? survey.sized_parcels() : std::vector<Parcel>();
  const Binning binning = bin_or_refuse(survey, is_sum ? sized : survey.parcels(), grouping);
  if (is_sum && !survey.has_pixel_size()) {
    throw FileError(
        survey.datasets().front().file(),
        "has no pixel size, so there are no volumes; give `process` or `import` --pixel-size");
  }
  if (table == "biomass") {
    require_volume(survey);
    const SurveyCorrection correction(survey);
    BiomassTable biomass(traits, binning, correction);
    BiomassTable::fill(std::array{&biomass});
    biomass.write(output);
    biomass.note_gaps(context.progress);
    if (correction.is_active()) output.fact("corrected_by", "random subsample, where it covers");
  } else if (table == "spectrum") {
    SpectrumTable spectrum(traits, binning, survey.linger());
    fill(spectrum, traits, binning, TraitEffort::kSize);
    spectrum.write(slope, output);
  } else if (table == "distributions") {
    DistributionTable distributions(traits, binning, options.names);
    fill(distributions, traits, binning, traits.effort_for(options.names));
    distributions.write(output);
  } else {
    ConcentrationTally tally(binning, survey.linger());
    survey.for_each_sighting([&](const Sighting& sighting, const auto&) { tally.add(sighting); },
                             ObjectFields::kForCounting);
    const SurveyCorrection correction(survey);
    correction.apply(tally);
    write_diversity(traits, tally, output);
  }
  write_facts(survey, binning, output);
}

}  // namespace fulmar
