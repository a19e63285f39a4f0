#include "fulmar/ecology/error_model.h"

#include <algorithm>
#include <cmath>

#include "fulmar/core/random.h"

namespace fulmar {
namespace {

// bench/abundance_bench.py checks these.
constexpr double kTrustInGuess = 0.5;  // Answers that a prediction is worth by itself.
constexpr double kTrustInUsual = 1;    // Objects that hold a class's factor near 1.
constexpr double kFollowing = 150;  // Answers that the model is worth to a stratum that follows it,
constexpr double kStraying = 3;     // and to one that does not.
constexpr double kLeastStraying = 0.02;
constexpr int kTiltRounds = 12;
constexpr int kPoolRounds = 5;

using Shares = TrueShares::mapped_type;

std::size_t place_of(const Shares& shares, int label) {
  return std::ranges::find(shares, label, &Shares::value_type::first) - shares.begin();
}

double sum_with(const Shares& shares, std::span<const double> factors) {
  double total = 0;
  for (const auto& [label, share] : shares) total += share * factors[label];
  return total;
}

void normalise(Shares& shares) {
  double total = 0;
  for (const auto& [label, share] : shares) total += share;
  for (auto& [label, share] : shares) share /= total;
}

std::map<int, double> by_group(const AuditCounts& counts) {
  std::map<int, double> objects = counts.unanswered;
  for (const auto& [group, label] : counts.answers) ++objects[group];
  return objects;
}

std::vector<double> class_shares(const TrueShares& shares, const std::map<int, double>& objects,
                                 std::size_t labels) {
  double total = 0;
  for (const auto& [group, count] : objects) total += count;
  std::vector<double> classes(labels);
  for (const auto& [group, count] : objects) {
    for (const auto& [label, share] : shares.at(group)) classes[label] += count / total * share;
  }
  return classes;
}

// How many times as common each class is among these objects as it is where `shares` hold.
std::vector<double> fit_factors(const TrueShares& shares, std::span<const double> usual_classes,
                                const AuditCounts& counts) {
  std::vector<double> answered(usual_classes.size(), kTrustInUsual);
  for (const auto& [group, label] : counts.answers) ++answered[label];
  double total = counts.answers.size();
  std::vector<std::pair<const Shares*, double>> unanswered;
  for (const auto& [group, count] : counts.unanswered) {
    unanswered.emplace_back(&shares.at(group), count);
    total += count;
  }
  std::vector<double> factors(usual_classes.size(), 1);
  std::vector<double> expected;
  for (int round = 0; round < kTiltRounds; ++round) {
    expected = answered;
    for (const auto& [own, count] : unanswered) {
      const double scale = count / sum_with(*own, factors);
      for (const auto& [label, share] : *own) expected[label] += scale * share * factors[label];
    }
    for (std::size_t label = 0; label < factors.size(); ++label) {
      factors[label] = expected[label] / (total * usual_classes[label] + kTrustInUsual);
    }
  }
  return factors;
}

TrueShares tilted(const TrueShares& shares, std::span<const double> factors,
                  const AuditCounts& counts) {
  TrueShares result;
  for (const auto& [group, count] : by_group(counts)) {
    Shares& own = result[group] = shares.at(group);
    for (auto& [label, share] : own) share *= factors[label];
    normalise(own);
  }
  return result;
}

// The shares of all cells together that make the answers most likely, given each cell's factors.
// An answer does not have to be weighted by its chance of being drawn, since that depends only on
// its cell and group.
TrueShares pool_answers(const TrueShares& tallies, std::span<const double> priors,
                        const TrueShares& before, std::span<const AuditCounts> cells,
                        std::span<const std::vector<double>> factors,
                        std::span<const std::vector<double>> weights) {
  TrueShares exposures = tallies;
  for (auto& [group, own] : exposures) {
    for (auto& [label, exposure] : own) exposure = priors[group];
  }
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    for (std::size_t index = 0; const auto& [group, truth] : cells[cell].answers) {
      const double scale = weights[cell][index++] / sum_with(before.at(group), factors[cell]);
      for (auto& [label, exposure] : exposures[group]) exposure += scale * factors[cell][label];
    }
  }
  TrueShares pooled = tallies;
  for (auto& [group, own] : pooled) {
    for (std::size_t i = 0; i < own.size(); ++i) own[i].second /= exposures[group][i].second;
    normalise(own);
  }
  return pooled;
}

// One stratum's answers, beside what the model expects of it.
struct StratumEvidence {
  Shares* shares = nullptr;
  std::vector<double> seen;  // By place in the shares.
  std::vector<double> weighted;
  double answers = 0;
  double odds = 1;  // The answers' likelihood if it strays, over that if it follows.

  void add(int label, double weight) {
    const std::size_t place = place_of(*shares, label);
    const auto chance = [&](double trust) {
      return (trust * (*shares)[place].second + seen[place]) / (trust + answers);
    };
    odds = std::min(1e12, odds * chance(kStraying) / chance(kFollowing));
    ++seen[place];
    weighted[place] += weight;
    ++answers;
  }
  [[nodiscard]] double straying(double prior) const {
    return prior * odds / (prior * odds + 1 - prior);
  }
};

double drift_variance(double straying, double answers) {
  return straying / (kStraying + answers + 1) + (1 - straying) / (kFollowing + answers + 1);
}

// The share of strata that stray, by expectation-maximisation from a tenth.
double fit_straying(const std::map<std::pair<std::size_t, int>, StratumEvidence>& strata) {
  double prior = 0.1;
  for (int round = 0; round < 30; ++round) {
    double sum = 0.1;
    for (const auto& [key, stratum] : strata) sum += stratum.straying(prior);
    prior = std::max(kLeastStraying, sum / (strata.size() + 1));
  }
  return prior;
}

}  // namespace

double AuditCounts::size() const {
  double total = answers.size();
  for (const auto& [group, objects] : unanswered) total += objects;
  return total;
}

ErrorModel::ErrorModel(std::span<const PredictedGroup> groups, std::span<const AuditCounts> cells,
                       int replicate) {
  Random random(replicate);
  const auto weigh = [&] { return replicate == 0 ? 1 : 1e-3 - std::log(1 - random.uniform()); };
  TrueShares tallies;
  std::vector<double> priors;
  for (const PredictedGroup& group : groups) {
    priors.push_back(group.is_guess ? kTrustInGuess : 1e-6);
    tallies[priors.size() - 1] = {{group.label, priors.back()}};
    labels_ = std::max<std::size_t>(labels_, group.label + 1);
  }
  std::map<int, double> objects;
  std::vector<std::vector<double>> weights;
  for (const AuditCounts& cell : cells) {
    for (const auto& [group, count] : by_group(cell)) objects[group] += count;
    weights.emplace_back();
    for (const auto& [group, label] : cell.answers) {
      Shares& own = tallies[group];
      const std::size_t place = place_of(own, label);
      if (place == own.size()) own.emplace_back(label, 0);
      own[place].second += weights.back().emplace_back(weigh());
      labels_ = std::max<std::size_t>(labels_, label + 1);
    }
  }
  // As Good and Turing have it, the mistakes seen once tell how much has not been seen at all.
  for (const auto& [group, own] : tallies) {
    double answers = 1;
    double lone = groups[group].is_guess ? 0.3 : 1;
    for (const auto& [label, count] : own) {
      answers += count;
      lone += label != groups[group].label && count == 1;
    }
    unseen_[group] = lone / answers / (answers + 1);
  }

  std::vector<std::vector<double>> factors(cells.size(), std::vector<double>(labels_, 1));
  TrueShares pooled = tallies;
  for (auto& [group, own] : pooled) normalise(own);
  for (int round = 0; round < kPoolRounds; ++round) {
    if (round > 0) pooled = pool_answers(tallies, priors, pooled, cells, factors, weights);
    const std::vector<double> usual = class_shares(pooled, objects, labels_);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      factors[cell] = fit_factors(pooled, usual, cells[cell]);
    }
  }

  cells_.resize(cells.size());
  std::map<std::pair<std::size_t, int>, StratumEvidence> strata;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    cells_[cell].shares = tilted(pooled, factors[cell], cells[cell]);
    for (std::size_t index = 0; const auto& [group, label] : cells[cell].answers) {
      Shares& own = cells_[cell].shares.at(group);
      const std::vector<double> zeros(own.size());
      strata.try_emplace({cell, group}, &own, zeros, zeros)
          .first->second.add(label, weights[cell][index++]);
    }
  }
  const double usual_straying = fit_straying(strata);
  usual_drift_ = drift_variance(usual_straying, 0);
  for (const auto& [key, stratum] : strata) {
    const double straying = stratum.straying(usual_straying);
    const double pull =
        straying / (kStraying + stratum.answers) + (1 - straying) / (kFollowing + stratum.answers);
    for (std::size_t place = 0; auto& [label, share] : *stratum.shares) {
      share = (1 - pull * stratum.answers) * share + pull * stratum.weighted[place++];
    }
    normalise(*stratum.shares);
    cells_[key.first].drift[key.second] = drift_variance(straying, stratum.answers);
  }
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    cells_[cell].classes = class_shares(cells_[cell].shares, by_group(cells[cell]), labels_);
  }
}

TrueShares ErrorModel::shares(std::size_t cell, const AuditCounts& piece) const {
  const Cell& whole = cells_[cell];
  return tilted(whole.shares, fit_factors(whole.shares, whole.classes, piece), piece);
}

double ErrorModel::drift(std::size_t cell, int group, double part) const {
  const auto own = cells_[cell].drift.find(group);
  if (own == cells_[cell].drift.end()) return (2 - part) * usual_drift_;
  return own->second + (1 - part) * usual_drift_;
}

}  // namespace fulmar
