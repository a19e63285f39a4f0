#include "fulmar/jobs/report/community.h"

#include <algorithm>

#include "fulmar/jobs/report/gallery.h"
#include "fulmar/jobs/traits/biomass_table.h"
#include "fulmar/jobs/traits/community.h"
#include "fulmar/jobs/traits/morphospace.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

constexpr double kDrawnInAll = 3000;
constexpr double kMostDrawnOfALabel = 400;
const cv::Size kPictureGrid(16, 9);
constexpr double kPictureSidePx = 96;

template <class Write>
std::string table_json(const ReportTable::RowFilter& keep, Write write) {
  ReportTable table({}, keep);
  write(table);
  return table.json();
}

// Each label's chance of being drawn.
std::vector<double> draw_chances(const Survey& survey, const ConcentrationTally& totals) {
  const std::vector<Concentration> results = totals.results(0, survey.labels().size());
  const double seen = std::ranges::count_if(results, &Concentration::count) - 1;
  const double each = std::clamp(kDrawnInAll / seen, 10.0, kMostDrawnOfALabel);
  std::vector<double> chances;
  chances.reserve(results.size());
  for (const Concentration& result : results) chances.push_back(std::min(1.0, each / result.count));
  return chances;
}

// All but the outermost hundredths, so that a few oddities do not squeeze the rest.
std::pair<double, double> extent_of(const FeatureRows& scores, std::size_t axis) {
  std::vector<double> values(scores.size());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = scores[row][axis];
  std::ranges::sort(values);
  const double low = values[values.size() / 100];
  const double high = values[values.size() - 1 - values.size() / 100];
  const double margin = 0.06 * (high - low) + 1e-3;
  return {low - margin, high + margin};
}

// A picture in each cell of a grid: that of the object nearest its middle.
std::string morphospace_json(const Survey& survey, const Morphospace::Layout& layout) {
  const auto [left, right] = extent_of(layout.scores, 0);
  const auto [bottom, top] = extent_of(layout.scores, 1);
  const cv::Size2d cell((right - left) / kPictureGrid.width, (top - bottom) / kPictureGrid.height);
  std::map<std::pair<int, int>, std::pair<double, std::size_t>> nearest;
  ReportTable points;
  points.columns({"name", "label", "x", "y"});
  for (std::size_t row = 0; row < layout.members.size(); ++row) {
    const auto scores = layout.scores[row];
    points.row({layout.members[row]->name, survey.labels()[layout.members[row]->label], scores[0],
                scores[1]});
    const cv::Point2d place((scores[0] - left) / cell.width, (scores[1] - bottom) / cell.height);
    const cv::Point in_grid(cvFloor(place.x), cvFloor(place.y));
    if (!cv::Rect({}, kPictureGrid).contains(in_grid)) continue;
    const std::pair offer(std::hypot(place.x - in_grid.x - 0.5, place.y - in_grid.y - 0.5), row);
    auto& best = nearest.try_emplace({in_grid.x, in_grid.y}, offer).first->second;
    best = std::min(best, offer);
  }
  ReportTable pictures;
  pictures.columns({"name", "label", "x", "y", "url"});
  for (const auto& [in_grid, best] : nearest) {
    const Morphospace::Member& member = *layout.members[best.second];
    const std::optional<Crop> crop = read_crop(*member.dataset, member.id);
    if (!crop) continue;
    pictures.row({member.name, survey.labels()[member.label],
                  left + (in_grid.first + 0.5) * cell.width,
                  bottom + (in_grid.second + 0.5) * cell.height,
                  image_url(thumbnail(*crop, kPictureSidePx))});
  }
  const std::vector<double>& shares = layout.components.variance_share;
  return json_object(
      {{"points", points.json()},
       {"pictures", pictures.json()},
       {"loadings", table_json({}, [&](TableSink& table) { layout.write_loadings(table); })},
       {"x", fmt::format("[{:.5},{:.5}]", left, right)},
       {"y", fmt::format("[{:.5},{:.5}]", bottom, top)},
       {"grid", fmt::format("[{},{}]", kPictureGrid.width, kPictureGrid.height)},
       {"variance_share", fmt::format("[{},{}]", Cell(shares[0]).json(), Cell(shares[1]).json())}});
}

void add_sums(Survey& survey, const SurveyCorrection& correction,
              const std::map<std::string, ConcentrationTally>& tallies,
              const ReportTable::RowFilter& plotted, const TraitOptions& options,
              Progress& progress, ReportSections& sections) {
  TraitSurvey traits(survey, options, progress);
  const std::vector<Parcel> parcels = survey.sized_parcels();
  const Binning by_label = bin_parcels(parcels, {.label = true});
  SpectrumTable spectrum(traits, by_label, survey.linger());
  std::map<std::string, Binning> binnings;
  std::map<std::string, BiomassTable> biomass;
  std::vector<BiomassTable*> tables;
  for (const char* key : {"totals", "depth"}) {
    if (!tallies.contains(key) || !survey.has_volume()) continue;
    binnings[key] = bin_parcels(parcels, tallies.at(key).binning().grouping);
    tables.push_back(&biomass.try_emplace(key, traits, binnings[key], correction).first->second);
  }
  const auto add_size = [&](const Sighting& sighting, const SelectedObject& object,
                            const TraitRow& row) { spectrum.add(sighting, object, row); };
  if (tables.empty()) {
    traits.for_each(
        [&](const Sighting& sighting, const SelectedObject& /*object*/) {
          return weight_in(by_label, sighting) > 0 ? TraitEffort::kSize : TraitEffort::kSkip;
        },
        add_size);
  } else {
    BiomassTable::fill(tables, add_size);
  }
  sections["spectrum"] = table_json(plotted, [&](TableSink& table) { spectrum.write({}, table); });
  std::map<std::string, std::string> members;
  for (const auto& [key, tally] : biomass) {
    members[key] = table_json(plotted, [&](TableSink& table) { tally.write(table); });
  }
  if (members.empty()) return;
  ReportTable citations;
  citations.columns({"trait", "citation"});
  for (const TraitEquation& each : traits.equations().equations())
    citations.row({each.trait, each.citation});
  members["citations"] = citations.json();
  sections["biomass"] = json_object(members);
}

}  // namespace

ReportSections community_sections(Survey& survey, const SurveyCorrection& correction,
                                  const std::map<std::string, ConcentrationTally>& tallies,
                                  const ReportTable::RowFilter& plotted, TraitOptions options,
                                  std::uint64_t seed, Progress& progress) {
  ReportSections sections;
  const Binning& whole = tallies.at("totals").binning();
  if (whole.bins.empty() ||
      tallies.at("totals").results(0, survey.labels().size())[kAllLabels].count == 0) {
    return sections;
  }
  TraitSurvey traits(survey, options, progress);
  DistributionTable distributions(traits, whole, {});
  Morphospace space(traits, {});
  const std::vector<double> chances = draw_chances(survey, tallies.at("totals"));
  Random random(seed);
  traits.for_each(
      [&](const Sighting& sighting, const SelectedObject& /*object*/) {
        const bool counts = whole.bin_of[sighting.parcel] >= 0 && sighting.weight > 0;
        return counts && random.chance(chances[sighting.label]) ? TraitEffort::kAll
                                                                : TraitEffort::kSkip;
      },
      [&](Sighting sighting, const SelectedObject& object, const TraitRow& row) {
        sighting.weight /= chances[sighting.label];
        distributions.add(sighting, object, row);
        space.add(sighting, object, row);
      });
  sections["traits"] = table_json(plotted, [&](TableSink& table) { distributions.write(table); });
  if (const auto layout = space.lay_out(2))
    sections["morphospace"] = morphospace_json(survey, *layout);

  std::map<std::string, std::string> diversity;
  for (const auto& [key, tally] : tallies) {
    if (key == "casts") continue;
    diversity[key] =
        table_json({}, [&](TableSink& table) { write_diversity(traits, tally, table); });
  }
  sections["diversity"] = json_object(diversity);

  options.measure_cut = true;
  if (survey.has_pixel_size())
    add_sums(survey, correction, tallies, plotted, options, progress, sections);
  return sections;
}

}  // namespace fulmar
