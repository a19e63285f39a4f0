#include "fulmar/ecology/corrected_biomass.h"

#include <algorithm>
#include <cmath>

namespace fulmar {
namespace {

// The kernels of SizeEvidence blur where classes meet, which moves about this share of an amount.
constexpr double kBlurredShare = 0.02;

std::size_t place_among(std::span<const int> labels, int label) {
  return std::ranges::find(labels, label) - labels.begin();
}

}  // namespace

CorrectedBiomass::CorrectedBiomass(const AbundanceCorrector& corrector, const Binning& binning,
                                   std::size_t quantities)
    : corrector_(corrector),
      binning_(binning),
      tallies_(quantities, BiomassTally(binning, corrector.survey().linger)),
      bins_(binning.bins.size()) {
  std::map<std::pair<int, int>, std::vector<SizedAnswer>> answers;
  for (const AuditedObject& object : corrector.survey().objects) {
    if (object.cell >= 0) {
      std::vector<SizedAnswer>& own = answers[{object.draw, object.group}];
      if (object.is_answer && std::isfinite(object.log_diameter)) {
        const auto& labels = corrector.draws()[object.draw].labels[object.group];
        own.push_back({place_among(labels, object.sighting.label), object.log_diameter});
      }
    }
    if (!object.in_survey || binning.bin_of[object.sighting.parcel] < 0) continue;
    BinFindings& bin = bins_[binning.bin_of[object.sighting.parcel]];
    const double weight = weight_of(object);
    bin.objects += weight;
    if (object.cell < 0) {
      bin.certain += object.is_certain ? weight : 0;
      continue;
    }
    bin.covered += weight;
    count_into(bin.pieces[{object.draw, object.cell}].counts, object);
    if (!corrector.weighs_as_labelled(object))
      bin.unanswered[{object.draw, object.group}] += weight;
  }
  for (auto& [key, own] : answers) {
    sizes_.try_emplace(key, std::move(own), corrector.draws()[key.first].labels[key.second].size(),
                       kErrorReplicates + 1, key.second);
  }
}

double CorrectedBiomass::weight_of(const AuditedObject& object) const {
  return object.sighting.weight * binning_.parcels[object.sighting.parcel].weight;
}

CorrectedBiomass::Stratum& CorrectedBiomass::stratum_of(const AuditedObject& object,
                                                        BinFindings& bin) {
  Piece& piece = bin.pieces.at({object.draw, object.cell});
  const AbundanceCorrector::Draw& draw = corrector_.draws()[object.draw];
  if (!piece.strata.empty()) return piece.strata.at(object.group);
  const double part = piece.counts.size() / draw.cells[object.cell].size();
  for (const ErrorModel& replicate : draw.replicates) {
    for (const auto& [group, shares] : replicate.shares(object.cell, piece.counts)) {
      Stratum& stratum = piece.strata[group];
      stratum.drift = draw.replicates[0].drift(object.cell, group, part);
      const std::size_t first = stratum.shares.size();
      stratum.shares.resize(first + draw.labels[group].size());
      for (const auto& [label, share] : shares) {
        stratum.shares[first + place_among(draw.labels[group], label)] = share;
      }
    }
  }
  return piece.strata.at(object.group);
}

void CorrectedBiomass::find_chances(const AuditedObject& object, const Stratum* stratum) {
  const std::span<const int> labels = corrector_.possible_labels(object);
  if (stratum == nullptr) return chances_.assign(labels.size(), 1);
  const auto& [factors, answers_nearby] =
      sizes_.at({object.draw, object.group}).at(object.log_diameter);
  unvouched_share_ = kBlurredShare + 0.5 / (1 + answers_nearby);
  chances_.resize(factors.size());
  for (std::size_t first = 0; first < factors.size(); first += labels.size()) {
    double total = 0;
    for (std::size_t i = first; i < first + labels.size(); ++i) {
      total += chances_[i] = static_cast<double>(stratum->shares[i]) * factors[i];
    }
    for (std::size_t i = first; i < first + labels.size(); ++i) chances_[i] /= total;
  }
}

std::span<const double> CorrectedBiomass::add(const AuditedObject& object,
                                              std::span<const double> amounts) {
  const int index = object.in_survey ? binning_.bin_of[object.sighting.parcel] : -1;
  if (index < 0 || object.sighting.weight <= 0) return {};
  BinFindings& bin = bins_[index];
  Stratum* stratum = corrector_.weighs_as_labelled(object) ? nullptr : &stratum_of(object, bin);
  find_chances(object, stratum);
  const std::span<const int> labels = corrector_.possible_labels(object);
  std::vector<int> shown{kAllLabels};
  for (const int label : labels) {
    const std::optional<int> as = corrector_.survey().shown_as[label];
    if (as && std::ranges::count(shown, *as) == 0) shown.push_back(*as);
  }
  for (const int label : shown) {
    for (std::size_t quantity = 0; quantity < tallies_.size(); ++quantity) {
      add_to({label, quantity}, object, amounts, bin, stratum);
    }
  }
  return std::span(chances_).first(labels.size());
}

void CorrectedBiomass::add_to(LabelAndQuantity key, const AuditedObject& object,
                              std::span<const double> amounts, BinFindings& bin, Stratum* stratum) {
  const auto [shown, quantity] = key;
  const std::span<const int> labels = corrector_.possible_labels(object);
  const double weight = weight_of(object);
  bool is_possible = false;
  Findings* findings = nullptr;
  double chance = 0;  // That it is of this label, and its amount is known.
  double mean = 0;
  double square = 0;
  for (std::size_t place = 0; place < labels.size(); ++place) {
    const std::optional<int> as = corrector_.survey().shown_as[labels[place]];
    if (!as || (shown != kAllLabels && shown != *as)) continue;
    is_possible = true;
    const double amount = amounts[place * tallies_.size() + quantity];
    if (!(amount >= 0)) continue;
    if (findings == nullptr) findings = &bin.findings[key];
    chance += chances_[place];
    mean += chances_[place] * amount;
    square += chances_[place] * amount * amount;
    if (object.sighting.validated && labels[place] == object.sighting.label) {
      findings->validated += weight * amount;
    }
    for (std::size_t other = 0; stratum != nullptr && other < kErrorReplicates; ++other) {
      findings->deviations[other] +=
          weight * amount * (chances_[(other + 1) * labels.size() + place] - chances_[place]);
    }
  }
  if (findings == nullptr) {
    if (is_possible) tallies_[quantity].add_share(object.sighting, shown, 1, NAN);
    return;
  }
  if (chance <= 0) return;
  tallies_[quantity].add_share(object.sighting, shown, chance, mean / chance);
  findings->objects += weight * chance;
  findings->amount += weight * mean;
  if (stratum == nullptr) return;
  const double sd = weight * std::sqrt(std::max(0.0, square - mean * mean));
  findings->luck += corrector_.survey().linger * sd * sd;
  findings->mixed += weight * chance * (1 - chance);
  if (shown != kAllLabels) findings->unvouched += weight * mean * unvouched_share_;
  stratum->wavering[key] += sd;
}

std::map<int, double> CorrectedBiomass::variances(std::size_t quantity,
                                                  const BinFindings& bin) const {
  const AuditedSurvey& survey = corrector_.survey();
  std::map<int, double> luck;
  for (const auto& [place, piece] : bin.pieces) {
    for (const auto& [group, stratum] : piece.strata) {
      for (const auto& [key, sd] : stratum.wavering) {
        if (key.second == quantity) luck[key.first] += stratum.drift * sd * sd;
      }
    }
  }
  // Mistakes of kinds that no answer has shown, in objects: of all labels, and lost by each.
  double unseen = 0;
  std::map<int, double> lost;
  for (const auto& [key, weight] : bin.unanswered) {
    const double variance =
        corrector_.draws()[key.first].replicates[0].unseen(key.second) * weight * weight;
    unseen += variance;
    if (const auto own = survey.shown_as[survey.groups[key.first][key.second].label]) {
      lost[*own] += variance / 2;
    }
  }
  std::map<int, double> variances;
  for (const auto& [key, found] : bin.findings) {
    if (key.second != quantity || found.objects <= 0) continue;
    const int label = key.first;
    double variance = (found.luck + luck[label]) * noise_gain(found.mixed, found.objects);
    variance += found.unvouched * found.unvouched;
    for (const double deviation : found.deviations) {
      variance += deviation * deviation / kErrorReplicates;
    }
    const double gained =
        unseen * chance_of_unseen(found.objects / bin.objects, survey.shown_as.size());
    variances[label] =
        variance + (lost[label] + gained) * std::pow(found.amount / found.objects, 2);
  }
  return variances;
}

std::vector<Biomass> CorrectedBiomass::results(std::size_t quantity, std::size_t bin,
                                               int label_count) const {
  std::vector<Biomass> results = tallies_[quantity].results(bin, label_count);
  const double litres = binning_.bins[bin].weighted_volume_l;
  for (const auto& [label, variance] : variances(quantity, bins_[bin])) {
    if (label >= label_count || !results[label].per_l) continue;
    auto& [per_l, low, high] = results[label];
    const Interval wider =
        with_classifier_error(*per_l, {*low, *high}, std::sqrt(variance) / litres);
    // There cannot be less than people have seen.
    const double validated = bins_[bin].findings.at({label, quantity}).validated / litres;
    const double missing = std::max(0.0, validated - *per_l);
    results[label] = {*per_l + missing, wider.low, wider.high + missing};
  }
  return results;
}

double CorrectedBiomass::corrected_share(std::size_t bin) const {
  const BinFindings& found = bins_[bin];
  return found.covered > 0 ? std::min(1.0, (found.covered + found.certain) / found.objects) : 0;
}

}  // namespace fulmar
