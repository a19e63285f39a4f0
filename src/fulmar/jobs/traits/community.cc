#include "fulmar/jobs/traits/community.h"

#include <algorithm>

#include "fulmar/ecology/diversity.h"
#include "fulmar/jobs/binned_table.h"
#include "fulmar/traits/taxon_words.h"

namespace fulmar {
namespace {

std::optional<double> sphere_mm3(std::optional<double> diameter_um) {
  return diameter_um ? std::optional(kMm3PerUm3 * sphere_volume(*diameter_um)) : std::nullopt;
}

double diameter_um(double volume_mm3) {
  return std::cbrt(volume_mm3 / kMm3PerUm3 / sphere_volume(1));
}

}  // namespace

double weight_in(const Binning& binning, const Sighting& sighting) {
  if (binning.bin_of[sighting.parcel] < 0) return 0;
  return sighting.weight * binning.parcels[sighting.parcel].weight;
}

SpectrumTable::SpectrumTable(const TraitSurvey& traits, const Binning& binning, double linger)
    : survey_(traits.survey()),
      binning_(binning),
      linger_(linger),
      column_(traits.column("biovolume_um3")) {}

void SpectrumTable::add(const Sighting& sighting, const SelectedObject& object,
                        const TraitRow& row) {
  const double weight = weight_in(binning_, sighting);
  if (weight <= 0 || std::isnan(row.numbers[column_])) return;
  for (const int label : {kAllLabels, sighting.label}) {
    Tally& tally = tallies_[{binning_.bin_of[sighting.parcel], label}];
    tally.spectrum.add(kMm3PerUm3 * row.numbers[column_], weight, crowding_.of(sighting, object));
    ++tally.count;
    tally.validated += sighting.validated ? 1 : 0;
    if (!binning_.grouping.label) break;
  }
}

void SpectrumTable::write(const SlopeRange& range_um, TableSink& table) const {
  BinnedTable rows(survey_, binning_, table,
                   {"label", "biovolume_from_mm3", "biovolume_to_mm3", "esd_from_um", "esd_to_um",
                    "count", "volume_l", "per_l", "biovolume_mm3_per_l", "normalised_per_m3",
                    "in_fit", "slope", "slope_low", "slope_high"});
  const std::vector<int> order = label_order(survey_);
  for (int bin = 0; bin < std::ssize(binning_.bins); ++bin) {
    const double litres =
        binning_.bins[bin].weighted_volume_l;  // Where it is 0 the cells come out empty.
    rows.start(binning_.bins[bin]);
    for (const int label : order) {
      const auto found = tallies_.find({bin, label});
      if (found == tallies_.end() || found->second.spectrum.classes().empty()) continue;
      const auto& [spectrum, count, validated] = found->second;
      const SpectrumSlope fit =
          spectrum.slope(sphere_mm3(range_um.from), sphere_mm3(range_um.to), linger_)
              .value_or(SpectrumSlope{NAN, {NAN, NAN}, 1, 0});
      const auto& classes = spectrum.classes();
      for (int index = classes.begin()->first; index <= classes.rbegin()->first; ++index) {
        const VolumeClass size = classes.contains(index) ? classes.at(index) : VolumeClass();
        const double from = std::exp2(index);
        rows.row({survey_.labels()[label], from, 2 * from, diameter_um(from), diameter_um(2 * from),
                  size.count, volume_of(survey_, binning_.bins[bin]), size.number / litres,
                  size.volume / litres, 1000 * size.volume / from / litres,
                  index >= fit.first_class && index <= fit.last_class, fit.slope, fit.interval.low,
                  fit.interval.high},
                 validated, count);
      }
    }
  }
}

DistributionTable::DistributionTable(const TraitSurvey& traits, const Binning& binning,
                                     std::vector<std::string> names)
    : survey_(traits.survey()), binning_(binning), names_(std::move(names)) {
  if (names_.empty()) {
    const bool in_px =
        std::ranges::count(traits.columns(), "esd_px") > 0 && !survey_.has_pixel_size();
    names_ = {in_px ? "esd_px" : "esd_um",
              in_px ? "body_length_px" : "body_length_um",
              in_px ? "biovolume_px3" : "biovolume_um3",
              "elongation",
              "circularity",
              "solidity",
              "straightness",
              "mirror_symmetry",
              "extensions",
              "cells",
              "transparency",
              in_px ? "swim_speed_px_s" : "swim_speed_mm_s",
              "body_to_vertical_deg"};
  }
  for (const std::string& name : names_) columns_.push_back(traits.column(name));
}

void DistributionTable::add(const Sighting& sighting, const SelectedObject& /*object*/,
                            const TraitRow& row) {
  const double weight = weight_in(binning_, sighting);
  if (weight <= 0) return;
  std::vector<float>& values = rows_[{binning_.bin_of[sighting.parcel], sighting.label}];
  values.push_back(weight);
  values.push_back(sighting.validated ? 1 : 0);
  for (const std::size_t column : columns_) values.push_back(row.numbers[column]);
}

void DistributionTable::write(TableSink& table) const {
  BinnedTable rows(survey_, binning_, table,
                   {"label", "trait", "count", "mean", "sd", "p5", "p25", "median", "p75", "p95"});
  const std::vector<int> order = label_order(survey_);
  const auto write_row = [&](int bin, int label, std::size_t trait) {
    std::vector<WeightedValue> values;
    std::int64_t validated = 0;
    const auto end =
        label == kAllLabels ? rows_.lower_bound({bin + 1, 0}) : rows_.upper_bound({bin, label});
    for (auto cell = rows_.lower_bound({bin, label}); cell != end; ++cell) {
      for (std::size_t at = 0; at < cell->second.size(); at += 2 + columns_.size()) {
        const float* object = &cell->second[at];
        if (!std::isfinite(object[2 + trait])) continue;
        values.push_back({object[2 + trait], object[0]});
        validated += object[1] > 0 ? 1 : 0;
      }
    }
    if (values.empty()) return;
    const std::int64_t count = std::ssize(values);
    const auto [mean, sd, quantiles] = distribution_of(std::move(values));
    std::vector<Cell> cells{survey_.labels()[label], names_[trait], count, mean, sd};
    cells.insert(cells.end(), quantiles.begin(), quantiles.end());
    rows.row(cells, validated, count);
  };
  for (int bin = 0; bin < std::ssize(binning_.bins); ++bin) {
    rows.start(binning_.bins[bin]);
    for (const int label : order) {
      for (std::size_t trait = 0; trait < names_.size(); ++trait) write_row(bin, label, trait);
    }
  }
}

void write_diversity(const TraitSurvey& traits, const ConcentrationTally& tally, TableSink& table) {
  const Survey& survey = traits.survey();
  const Binning& binning = tally.binning();
  std::vector<int> organisms;
  for (int label = 1; label < std::ssize(survey.labels()); ++label) {
    const std::string& name = survey.labels()[label];
    const bool is_unnamed = name == kTooSmall || name == "other" || name == kUnclassified ||
                            has_word_starting(name, kUnknownLabel);
    if (!is_unnamed && !is_no_organism(traits.lineage(name))) organisms.push_back(label);
  }
  BinnedTable rows(survey, binning, table,
                   {"individuals", "richness", "shannon", "simpson", "evenness", "effective_taxa",
                    "richness_in_100", "chao1", "objects_not_taxa"});
  for (std::size_t bin = 0; bin < binning.bins.size(); ++bin) {
    rows.start(binning.bins[bin]);
    const std::vector<Concentration> results = tally.results(bin, survey.labels().size());
    std::vector<TaxonAmount> taxa;
    std::int64_t count = 0;
    std::int64_t validated = 0;
    for (const int label : organisms) {
      const Concentration& result = results[label];
      taxa.push_back({result.per_l.value_or(result.individuals), result.individuals});
      count += result.count;
      validated += result.validated;
    }
    const Diversity found = diversity_of(taxa);
    const bool was_seen = !binning.bins[bin].parcels.empty();
    rows.row({found.individuals, was_seen ? Cell(found.richness) : Cell(), found.shannon,
              found.simpson, found.evenness, std::exp(found.shannon.value_or(NAN)),
              found.richness_in_100, found.chao1, results[kAllLabels].count - count},
             validated, count);
  }
}

}  // namespace fulmar
