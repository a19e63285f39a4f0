#include "fulmar/jobs/report/results.h"

#include <algorithm>

#include "fulmar/jobs/report/community.h"
#include "fulmar/jobs/report/gallery.h"
#include "fulmar/jobs/report/record.h"
#include "fulmar/jobs/result_tables.h"
#include "fulmar/store/crowded_frames.h"
#include "fulmar/store/survey_correction.h"

namespace fulmar {
namespace {

constexpr std::size_t kLabelsListed = 300;
constexpr std::size_t kLabelsPictured = 60;
constexpr std::size_t kLabelsPlotted = 23;
constexpr std::size_t kSamplesPlotted = 40;
constexpr double kDay = 86400;

// Of the parcels that count.
struct Extent {
  double low = INFINITY;
  double high = -INFINITY;
  double count = 0;

  Extent(const Survey& survey, std::optional<double> Parcel::* field) {
    for (const Parcel& parcel : survey.parcels()) {
      if (!parcel.left_out.empty() || !(parcel.*field)) continue;
      low = std::min(low, *(parcel.*field));
      high = std::max(high, *(parcel.*field));
      ++count;
    }
  }

  // The finest of the steps that gives at most `most` bins, and several parcels in each.
  [[nodiscard]] double step(std::initializer_list<double> steps, double most) const {
    const double bins = std::clamp(count / 4, 6.0, most);
    const auto* fitting =
        std::ranges::find_if(steps, [&](double step) { return step * bins >= high - low; });
    return fitting != steps.end() ? *fitting : (high - low) / bins;
  }
};

// By the key of their section.
std::map<std::string, Grouping> choose_groupings(const Survey& survey, const Grouping& steps,
                                                 const Extent& depths, const Extent& times) {
  std::map<std::string, Grouping> groupings{{"totals", {}}};
  if (!survey.has_volume()) return groupings;
  const std::size_t samples = survey.samples().size();
  const bool by_sample = samples > 1 && samples <= kSamplesPlotted;
  if (by_sample) groupings["samples"] = {.sample = true};
  if (depths.high > depths.low) {
    const double step = steps.depth_m.value_or(
        depths.step({0.1, 0.25, 0.5, 1, 2, 4, 5, 10, 20, 25, 50, 100, 200, 250, 500}, 24));
    groupings["depth"] = {.depth_m = step};
    groupings["casts"] = {.direction = true, .turn_m = steps.turn_m, .depth_m = step};
  }
  if (steps.time_s || steps.time_months) {
    groupings["time"] = {.time_s = steps.time_s, .time_months = steps.time_months};
  } else if (times.high > times.low) {
    groupings["time"] = {
        .time_s = times.step({0.1,   0.5,  1,        2,        5,         10,        30,
                              60,    120,  300,      600,      1800,      3600,      10800,
                              21600, kDay, 2 * kDay, 7 * kDay, 14 * kDay, 28 * kDay, 91 * kDay},
                             80)};
  }
  return groupings;
}

// The total, then the labels that were seen, the commonest first.
std::vector<int> rank_labels(const Survey& survey, const ConcentrationTally& totals) {
  std::vector<int> ranked{kAllLabels};
  if (totals.binning().bins.empty()) return ranked;
  const std::vector<Concentration> results = totals.results(0, survey.labels().size());
  for (int label = 1; label < std::ssize(results); ++label) {
    if (results[label].count > 0 || results[label].per_l > 0) ranked.push_back(label);
  }
  std::ranges::stable_sort(ranked, std::greater(), [&](int label) { return results[label].count; });
  return ranked;
}

ReportTable::RowFilter labels_among(const Survey& survey, std::span<const int> ranked,
                                    std::size_t most) {
  std::set<std::string> names;
  for (const int label : ranked.first(std::min(most + 1, ranked.size())))
    names.insert(survey.labels()[label]);
  return [names](const auto& cell_in) { return names.contains(cell_in("label").text()); };
}

std::string concentrations_json(const Survey& survey, const ConcentrationTally& tally,
                                const ReportTable::RowFilter& keep) {
  ReportTable table({"dataset", "sample", "time_from", "time_to", "direction", "depth_from_m",
                     "depth_to_m", "label", "count", "volume_l", "per_l", "per_l_low", "per_l_high",
                     "frames", "frames_left_out", "validated_share", "corrected_share"},
                    keep);
  write_concentrations(survey, tally, table);
  return table.json();
}

std::string sizes_json(const Survey& survey, const SizeTallies& sizes,
                       const ReportTable::RowFilter& keep) {
  ReportTable table(
      {"label", "size_from_um", "size_mid_um", "size_to_um", "size_from_px", "size_mid_px",
       "size_to_px", "count", "per_l_per_um", "ul_per_l", "volume_share", "d50_um", "d50_px",
       "slope"},
      [&](const auto& cell_in) { return cell_in("count").text() != "0" && keep(cell_in); });
  write_sizes(survey, sizes, {}, table);
  return table.json();
}

}  // namespace

ReportSections survey_sections(Survey& survey, const Grouping& steps, const TraitOptions& traits,
                               std::uint64_t seed, Progress& progress) {
  const Extent depths(survey, &Parcel::depth_m);
  const Extent times(survey, &Parcel::time);
  const double linger = survey.linger();
  std::map<std::string, ConcentrationTally> tallies;
  for (const auto& [key, grouping] : choose_groupings(survey, steps, depths, times)) {
    tallies.try_emplace(key, bin_parcels(survey.parcels(), grouping), linger);
  }
  const std::vector<Parcel> sized_parcels = survey.sized_parcels();
  SizeTallies sizes{bin_parcels(sized_parcels, {.label = true})};
  const VolumeFactors crowding(survey);
  Gallery gallery(seed);
  std::vector<std::int64_t> objects(survey.parcels().size());
  survey.for_each_sighting([&](const Sighting& sighting, const SelectedObject& object) {
    const Parcel& parcel = survey.parcels()[sighting.parcel];
    if (objects[sighting.parcel]++ == 0) {
      progress.throw_if_cancelled();
      progress.update("Reading objects", sighting.parcel, objects.size());
    }
    if (!parcel.left_out.empty() || sighting.weight <= 0) return;
    for (auto& [key, tally] : tallies) tally.add(sighting);
    sizes.add(sighting, survey.diameter(object), crowding.of(sighting, object));
    gallery.offer(sighting.label, *survey.samples()[parcel.sample].dataset, object);
  });

  const SurveyCorrection correction(survey);
  for (auto& [key, tally] : tallies) correction.apply(tally);

  const std::vector<int> ranked = rank_labels(survey, tallies.at("totals"));
  const ReportTable::RowFilter plotted = labels_among(survey, ranked, kLabelsPlotted);
  const bool has_frames = std::ranges::any_of(survey.parcels(), &Parcel::frame);
  ReportSections sections{
      {"overview",
       json_object({{"totals", concentrations_json(survey, tallies.at("totals"),
                                                   labels_among(survey, ranked, kLabelsListed))},
                    {"labels_seen", Cell(ranked.size() - 1).json()},
                    {"parcel", Cell(has_frames ? "frame" : "sample").json()},
                    {"time_from", Cell(times.count > 0 ? format_time(times.low) : "").json()},
                    {"time_to", Cell(times.count > 0 ? format_time(times.high) : "").json()},
                    {"depth_from_m", Cell(depths.low).json()},
                    {"depth_to_m", Cell(depths.high).json()},
                    {"model", Cell(survey.models()).json()},
                    {"rule", Cell(survey.rule()).json()}})},
      {"sizes", sizes_json(survey, sizes, plotted)},
      {"gallery", gallery.json(survey, std::span(ranked).subspan(
                                           1, std::min(kLabelsPictured, ranked.size() - 1)))},
      {"health", health_json(survey, objects)},
      {"provenance", provenance_json(survey)}};
  sections.merge(community_sections(survey, correction, tallies, plotted, traits, seed, progress));
  tallies.erase("totals");
  for (const auto& [key, tally] : tallies)
    sections[key] = concentrations_json(survey, tally, plotted);
  return sections;
}

}  // namespace fulmar
