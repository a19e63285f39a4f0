#include "fulmar/jobs/traits/biomass_table.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "fulmar/jobs/binned_table.h"
#include "fulmar/jobs/traits/community.h"
#include "fulmar/store/crowded_frames.h"

namespace fulmar {

BiomassTable::BiomassTable(TraitSurvey& traits, const Binning& binning,
                           const SurveyCorrection& correction)
    : traits_(traits), binning_(binning), correction_(correction) {
  quantities_.push_back({"biovolume_mm3", traits.column("biovolume_um3"), kMm3PerUm3});
  for (const std::string& trait : traits.equations().traits()) {
    const std::string in_ug = trait.substr(0, trait.rfind('_')) + "_ug";
    const std::optional<double> factor = unit_factor(trait, in_ug);
    quantities_.push_back({factor ? in_ug : trait, traits.column(trait), factor.value_or(1)});
  }
  if (correction.is_active()) {
    corrected_.emplace(correction.corrector(), binning, quantities_.size());
  } else {
    plain_.assign(quantities_.size(), BiomassTally(binning, traits.survey().linger()));
  }
}

void BiomassTable::fill(std::span<BiomassTable* const> tables, const TraitSurvey::Visit& also) {
  const BiomassTable& first = *tables.front();
  TraitSurvey& traits = first.traits_;
  const auto choose = [&](const Sighting& sighting, const SelectedObject& /*object*/) {
    const auto takes = [&](const BiomassTable* table) { return table->counts(sighting); };
    return std::ranges::any_of(tables, takes) ? TraitEffort::kMass : TraitEffort::kSkip;
  };
  const VolumeFactors crowding(traits.survey());
  std::vector<double> amounts;
  const auto add = [&](const Sighting& sighting, const SelectedObject& object,
                       const TraitRow& row) {
    amounts.clear();
    const auto append = [&,
                         factor = crowding.of(sighting, object)](std::span<const double> numbers) {
      for (const Quantity& quantity : first.quantities_)
        amounts.push_back(factor * quantity.factor * numbers[quantity.column]);
    };
    if (row.audited == nullptr) {
      append(row.numbers);
      for (BiomassTable* table : tables) table->add_plain(sighting, amounts);
    } else {
      const AbundanceCorrector& corrector = first.correction_.corrector();
      for (const int label : corrector.possible_labels(*row.audited)) {
        append(traits.numbers_as(corrector.survey().names[label], row));
      }
      for (BiomassTable* table : tables) table->add_in_shares(*row.audited, amounts);
    }
    if (also && sighting.label != kLabelNotShown) also(sighting, object, row);
  };
  if (!first.corrected_) return traits.for_each(choose, add);
  traits.survey().for_each_sighting(
      [&](const Sighting& sighting, const SelectedObject& /*object*/) {
        for (BiomassTable* table : tables) table->count(sighting);
      },
      ObjectFields::kForCounting);
  traits.for_each(choose, add, &first.correction_);
}

bool BiomassTable::counts(const Sighting& sighting) const {
  return weight_in(binning_, sighting) > 0;
}

BiomassTable::Coverage& BiomassTable::coverage_of(const Sighting& sighting, int label) {
  Coverage& coverage = coverage_[{binning_.bin_of[sighting.parcel], label}];
  coverage.biovolume.resize(quantities_.size());
  return coverage;
}

void BiomassTable::count(const Sighting& sighting) {
  if (!counts(sighting)) return;
  for (const int label : {kAllLabels, sighting.label}) {
    Coverage& coverage = coverage_of(sighting, label);
    ++coverage.count;
    coverage.validated += sighting.validated ? 1 : 0;
  }
}

void BiomassTable::cover(const Sighting& sighting, int label, double share,
                         std::span<const double> amounts) {
  const double weight = share * weight_in(binning_, sighting);
  for (const int each : {kAllLabels, label}) {
    Coverage& coverage = coverage_of(sighting, each);
    coverage.objects += weight;
    if (std::isnan(amounts[0])) continue;
    coverage.sized += weight;
    for (std::size_t index = 0; index < amounts.size(); ++index) {
      if (!std::isnan(amounts[index])) coverage.biovolume[index] += weight * amounts[0];
    }
  }
}

void BiomassTable::add_plain(const Sighting& sighting, std::span<const double> amounts) {
  if (!counts(sighting)) return;
  count(sighting);
  cover(sighting, sighting.label, 1, amounts);
  for (std::size_t index = 0; index < amounts.size(); ++index) {
    plain_[index].add(sighting, amounts[index]);
  }
}

void BiomassTable::add_in_shares(const AuditedObject& object, std::span<const double> amounts) {
  const AbundanceCorrector& corrector = correction_.corrector();
  const std::span<const int> labels = corrector.possible_labels(object);
  const std::span<const double> chances = corrected_->add(object, amounts);
  for (std::size_t place = 0; place < chances.size(); ++place) {
    if (const std::optional<int> shown = corrector.survey().shown_as[labels[place]]) {
      cover(object.sighting, *shown, chances[place],
            amounts.subspan(place * quantities_.size(), quantities_.size()));
    }
  }
}

void BiomassTable::write(TableSink& table) const {
  std::vector<std::string> names{"label", "count", "volume_l"};
  for (const Quantity& quantity : quantities_) {
    for (const char* ending : {"_per_l", "_per_l_low", "_per_l_high", "_coverage"}) {
      names.push_back(quantity.name + ending);
    }
  }
  names.emplace_back("corrected_share");
  const Survey& survey = traits_.survey();
  BinnedTable rows(survey, binning_, table, names);
  const std::vector<int> order = label_order(survey);
  const Coverage none{.biovolume = std::vector<double>(quantities_.size())};
  for (int bin = 0; bin < std::ssize(binning_.bins); ++bin) {
    rows.start(binning_.bins[bin]);
    std::vector<std::vector<Biomass>> results;
    results.reserve(quantities_.size());
    for (std::size_t index = 0; index < quantities_.size(); ++index) {
      results.push_back(corrected_ ? corrected_->results(index, bin, order.size())
                                   : plain_[index].results(bin, order.size()));
    }
    const double corrected_share = corrected_ ? corrected_->corrected_share(bin) : 0;
    for (const int label : order) {
      const auto found = coverage_.find({bin, label});
      const Coverage& coverage = found == coverage_.end() ? none : found->second;
      if (coverage.objects == 0 && binning_.bins[bin].volume_l > 0)
        results[0][label].per_l = results[0][label].low = 0;
      std::vector<Cell> cells{survey.labels()[label], coverage.count,
                              volume_of(survey, binning_.bins[bin])};
      for (std::size_t index = 0; index < results.size(); ++index) {
        const auto& [per_l, low, high] = results[index][label];
        cells.insert(cells.end(), {per_l, low, high,
                                   index == 0 ? coverage.sized / coverage.objects
                                              : coverage.biovolume[index] / coverage.biovolume[0]});
      }
      cells.emplace_back(corrected_share);
      rows.row(cells, coverage.validated, coverage.count, corrected_share);
    }
  }
}

void BiomassTable::note_gaps(Progress& progress) const {
  const std::size_t carbon =
      std::ranges::find(quantities_, "carbon_ug", &Quantity::name) - quantities_.begin();
  if (carbon == quantities_.size()) return;
  double biovolume = 0;
  std::map<int, double> gaps;  // By label.
  for (const auto& [key, coverage] : coverage_) {
    gaps[key.second] += coverage.biovolume[0] - coverage.biovolume[carbon];
    biovolume += key.second == kAllLabels ? coverage.biovolume[0] : 0;
  }
  if (!(gaps[kAllLabels] > 0.01 * biovolume)) return;
  std::vector<std::string_view> labels;
  for (const auto& [label, gap] : gaps) {
    if (label != kAllLabels && gap > 0.05 * gaps[kAllLabels]) {
      labels.push_back(traits_.survey().labels()[label]);
    }
  }
  progress.note(fmt::format(
      "Carbon is known for {:.0f}% of the biovolume, and the total holds only that. No equation "
      "fits the taxon or size of {}. `table traits` says why for each object, and --equations adds "
      "your own",
      100 * (1 - gaps[kAllLabels] / biovolume),
      labels.empty() ? "many labels" : fmt::format("{}", fmt::join(labels, ", "))));
}

}  // namespace fulmar
