#include "fulmar/ecology/corrected_abundance.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <tuple>

namespace fulmar {
namespace {

constexpr double kNormalLimit = 2.04;  // Student's t for kErrorReplicates.

using ByLabel = std::map<int, double>;  // Of the table.

// What one cell has in one bin.
struct BinPiece {
  struct Uncertain {
    double weight = 0;
    double squares = 0;
    ByLabel shares;
  };
  AuditCounts counts;
  std::map<int, Uncertain> uncertain;  // By group.
};

struct BinFindings {
  double objects = 0;  // Weighted, as is all here.
  double covered = 0;
  double certain = 0;
  ByLabel validated;
  ByLabel variance;
  double unseen = 0;  // The variance that is shared out among all labels.
  std::map<std::pair<int, int>, BinPiece> pieces;  // By draw and cell.
};

void add_shown(const AuditedSurvey& survey, int own_label, double amount, ByLabel& totals) {
  if (const std::optional<int> shown = survey.shown_as[own_label]) {
    totals[*shown] += amount;
    totals[kAllLabels] += amount;
  }
}

// Of the largest twentieth, or the largest three.
float start_of_largest(std::vector<float> sizes) {
  const std::size_t few = std::max<std::size_t>(3, sizes.size() / 20);
  std::ranges::sort(sizes);
  return sizes.size() > few ? sizes[sizes.size() - few] : -INFINITY;
}

// One draw's part of one bin.
class BinEstimate {
 public:
  BinEstimate(const AuditedSurvey& survey, std::span<const ErrorModel> replicates)
      : survey_(survey), replicates_(replicates), totals_(replicates.size()) {}

  void add(int cell, const AuditCounts& whole, BinPiece& piece) {
    for (std::size_t replicate = 0; replicate < replicates_.size(); ++replicate) {
      const TrueShares shares = replicates_[replicate].shares(cell, piece.counts);
      for (auto& [group, uncertain] : piece.uncertain) {
        for (const auto& [label, share] : shares.at(group)) {
          add_shown(survey_, label, share * uncertain.weight, totals_[replicate]);
          if (replicate == 0) add_shown(survey_, label, share, uncertain.shares);
        }
      }
    }
    const double part = piece.counts.size() / whole.size();
    for (const auto& [group, uncertain] : piece.uncertain) {
      weights_[group] += uncertain.weight;
      const double drift = replicates_[0].drift(cell, group, part) * std::pow(uncertain.weight, 2);
      for (const auto& [label, share] : uncertain.shares) {
        const double mixed = std::max(0.0, share * (1 - share));
        noise_[label] += mixed * (survey_.linger * uncertain.squares + drift);
        mixed_[label] += mixed * uncertain.weight;
      }
    }
  }

  void finish(std::span<const PredictedGroup> groups, BinFindings& bin) {
    for (const auto& [label, total] : totals_[0]) {
      for (ByLabel& other : std::span(totals_).subspan(1)) {
        bin.variance[label] += std::pow(other[label] - total, 2) / kErrorReplicates;
      }
      bin.variance[label] += noise_[label] * noise_gain(mixed_[label], total);
    }
    for (const auto& [group, weight] : weights_) {
      const double variance = replicates_[0].unseen(group) * weight * weight;
      bin.unseen += variance;
      if (const auto own = survey_.shown_as[groups[group].label])
        bin.variance[*own] += variance / 2;
    }
  }

 private:
  const AuditedSurvey& survey_;
  std::span<const ErrorModel> replicates_;
  std::vector<ByLabel> totals_;  // By replicate.
  ByLabel noise_;
  ByLabel mixed_;
  std::map<int, double> weights_;  // By group.
};

// What a tally keeps, to correct its results when it is asked for them.
struct CorrectedBins {
  ConcentrationTally shared_out;
  std::vector<BinFindings> bins;
  std::size_t own_labels = 0;

  void apply(std::size_t index, std::vector<Concentration>& results) const {
    const BinFindings& bin = bins[index];
    if (bin.covered == 0 || !results[kAllLabels].per_l) return;
    const double litres = shared_out.binning().bins[index].weighted_volume_l;
    const std::vector<Concentration> corrected = shared_out.results(index, results.size());
    for (int label = 0; label < std::ssize(results); ++label) {
      const auto in = [&](const ByLabel& all) { return all.contains(label) ? all.at(label) : 0; };
      Concentration& result = results[label];
      const Concentration& better = corrected[label];
      std::tie(result.per_l, result.median, result.sd, result.low, result.high) =
          std::tie(better.per_l, better.median, better.sd, better.low, better.high);
      result.corrected_share = std::min(1.0, (bin.covered + bin.certain) / bin.objects);
      const double chance = chance_of_unseen(*better.per_l * litres / bin.objects, own_labels);
      const Interval wider =
          with_classifier_error(*result.per_l, {*result.low, *result.high},
                                std::sqrt(in(bin.variance) + chance * bin.unseen) / litres);
      // There cannot be fewer than people have seen.
      const double missing = std::max(0.0, in(bin.validated) / litres - *result.per_l);
      *result.per_l += missing;
      result.low = wider.low;
      result.high = wider.high + missing;
    }
  }
};

}  // namespace

void count_into(AuditCounts& counts, const AuditedObject& object) {
  if (object.is_answer) {
    counts.answers.emplace_back(object.group, object.sighting.label);
  } else {
    ++counts.unanswered[object.group];
  }
}

double noise_gain(double mixed_objects, double objects) {
  return 1 / std::max(0.2, 1 - mixed_objects / (objects + 1));
}

// It is most likely of a common class, but may be of any.
double chance_of_unseen(double share, std::size_t labels) {
  return std::max(0.0, 1 - share) * (0.8 * share + 0.2 / labels);
}

Interval with_classifier_error(double estimate, Interval counting, double sd) {
  const double reach = kNormalLimit * sd;
  // Skewed upwards where the doubt is as large as the estimate, as a small count's limits are.
  const double down = estimate > 0 ? -estimate * std::expm1(-reach / estimate) : 0;
  const double up = reach * (1 + 0.5 * (sd < estimate ? sd / estimate : 1));
  return {std::max(0.0, estimate - std::hypot(estimate - counting.low, (down + reach) / 2)),
          estimate + std::hypot(counting.high - estimate, up)};
}

AbundanceCorrector::AbundanceCorrector(AuditedSurvey survey)
    : survey_(std::move(survey)), draws_(survey_.groups.size()) {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<float>> sizes;  // By draw and group.
  for (const AuditedObject& object : survey_.objects) {
    if (object.cell < 0) continue;
    std::vector<AuditCounts>& cells = draws_[object.draw].cells;
    cells.resize(std::max<std::size_t>(cells.size(), object.cell + 1));
    count_into(cells[object.cell], object);
    if (object.is_answer && std::isfinite(object.log_diameter)) {
      sizes[{object.draw, object.group}].push_back(object.log_diameter);
    }
  }
  for (std::size_t index = 0; Draw& draw : draws_) {
    for (std::size_t replicate = 0; replicate <= kErrorReplicates; ++replicate) {
      draw.replicates.emplace_back(survey_.groups[index], draw.cells, replicate);
    }
    for (const PredictedGroup& group : survey_.groups[index]) draw.labels.push_back({group.label});
    for (const AuditCounts& cell : draw.cells) {
      for (const auto& [group, label] : cell.answers) {
        if (std::ranges::count(draw.labels[group], label) == 0) draw.labels[group].push_back(label);
      }
    }
    for (std::size_t group = 0; group < draw.labels.size(); ++group) {
      draw.large_from.push_back(start_of_largest(std::move(sizes[{index, group}])));
    }
    ++index;
  }
}

bool AbundanceCorrector::weighs_as_labelled(const AuditedObject& object) const {
  return object.cell < 0 || object.is_certain ||
         (object.is_seen && object.log_diameter >= draws_[object.draw].large_from[object.group]);
}

std::span<const int> AbundanceCorrector::possible_labels(const AuditedObject& object) const {
  if (weighs_as_labelled(object)) return {&object.sighting.label, 1};
  return draws_[object.draw].labels[object.group];
}

void AbundanceCorrector::correct(ConcentrationTally& tally) const {
  const Binning& binning = tally.binning();
  const auto kept = std::make_shared<CorrectedBins>(ConcentrationTally(binning, survey_.linger),
                                                    std::vector<BinFindings>(binning.bins.size()),
                                                    survey_.shown_as.size());
  const auto for_each_object = [&](const auto& visit) {
    for (const AuditedObject& object : survey_.objects) {
      if (!object.in_survey || binning.bin_of[object.sighting.parcel] < 0) continue;
      visit(object, kept->bins[binning.bin_of[object.sighting.parcel]]);
    }
  };
  for_each_object([&](const AuditedObject& object, BinFindings& bin) {
    const double weight = object.sighting.weight * binning.parcels[object.sighting.parcel].weight;
    bin.objects += weight;
    if (object.sighting.validated) add_shown(survey_, object.sighting.label, weight, bin.validated);
    if (object.cell < 0) {
      bin.certain += object.is_certain ? weight : 0;
      return;
    }
    bin.covered += weight;
    BinPiece& piece = bin.pieces[{object.draw, object.cell}];
    count_into(piece.counts, object);
    if (object.is_certain) return;
    piece.uncertain[object.group].weight += weight;
    piece.uncertain[object.group].squares += weight * weight;
  });
  for (BinFindings& bin : kept->bins) {
    std::map<int, BinEstimate> estimates;
    for (auto& [key, piece] : bin.pieces) {
      const Draw& draw = draws_[key.first];
      estimates.try_emplace(key.first, survey_, draw.replicates)
          .first->second.add(key.second, draw.cells[key.second], piece);
    }
    for (auto& [draw, estimate] : estimates) estimate.finish(survey_.groups[draw], bin);
  }
  for_each_object([&](const AuditedObject& object, const BinFindings& bin) {
    if (bin.covered == 0) return;
    Sighting sighting = object.sighting;
    if (object.cell >= 0 && !object.is_certain) {
      const BinPiece& piece = bin.pieces.at({object.draw, object.cell});
      for (const auto& [label, share] : piece.uncertain.at(object.group).shares) {
        kept->shared_out.add_share(sighting, label, share);
      }
    } else if (const std::optional<int> shown = survey_.shown_as[sighting.label]) {
      sighting.label = *shown;
      kept->shared_out.add(sighting);
    }
  });
  for (BinFindings& bin : kept->bins) bin.pieces.clear();
  tally.correct_with(
      [kept](std::size_t bin, std::vector<Concentration>& results) { kept->apply(bin, results); });
}

}  // namespace fulmar
