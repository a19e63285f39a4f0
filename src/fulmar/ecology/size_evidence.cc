#include "fulmar/ecology/size_evidence.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "fulmar/core/random.h"

namespace fulmar {
namespace {

// All in the natural logarithm of the diameter.
constexpr double kStep = 0.02;
constexpr double kUsualSd = 0.3;  // Within a class; it is worth one answer.
constexpr double kLeastWidth = 0.03;

// About two thirds of Silverman's width, since smoothing leaks mass from large classes to small.
double kernel_width(std::span<const SizedAnswer> answers, std::size_t classes) {
  std::vector<double> counts(classes);
  std::vector<double> means(classes);
  double squares = kUsualSd * kUsualSd;
  double freedom = 1;
  for (const auto& [place, size] : answers) {
    const double step = size - means[place];
    freedom += counts[place] > 0 ? 1 : 0;
    means[place] += step / ++counts[place];
    squares += step * (size - means[place]);
  }
  return std::max(kLeastWidth,
                  0.5 * std::sqrt(squares / freedom) * std::pow(answers.size() + 1.0, -0.2));
}

}  // namespace

SizeEvidence::SizeEvidence(std::vector<SizedAnswer> answers, std::size_t classes,
                           std::size_t replicates, std::uint64_t seed)
    : answers_(std::move(answers)),
      classes_(classes),
      width_(kernel_width(answers_, classes)),
      weights_(replicates),
      class_shares_(classes),
      unsized_{std::vector<float>(replicates * classes, 1), static_cast<double>(answers_.size())} {
  for (const SizedAnswer& answer : answers_) class_shares_[answer.place] += 1.0 / answers_.size();
  Random random(seed);
  for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
    std::vector<double>& weights = weights_[replicate];
    std::vector<double> totals(classes);
    for (const SizedAnswer& answer : answers_) {
      weights.push_back(replicate == 0 ? 1 : 1e-3 - std::log(1 - random.uniform()));
      totals[answer.place] += weights.back();
    }
    for (std::size_t i = 0; i < answers_.size(); ++i) weights[i] /= totals[answers_[i].place];
  }
}

const SizeEvidence::AtSize& SizeEvidence::at(double log_diameter) {
  if (answers_.empty() || !std::isfinite(log_diameter)) return unsized_;
  const auto [entry, is_new] = by_step_.try_emplace(std::llround(log_diameter / kStep));
  if (is_new) entry->second = weigh_answers(entry->first * kStep);
  return entry->second;
}

SizeEvidence::AtSize SizeEvidence::weigh_answers(double log_diameter) const {
  AtSize found;
  std::vector<double> kernels;
  kernels.reserve(answers_.size());
  for (const SizedAnswer& answer : answers_) {
    const double distance = std::abs(answer.log_diameter - log_diameter);
    kernels.push_back(distance / width_);
    found.answers_nearby += std::exp(-distance / kUsualSd);
  }
  const double nearest = std::ranges::min(kernels);
  for (double& kernel : kernels) kernel = std::exp(nearest - kernel);

  for (const std::vector<double>& weights : weights_) {
    std::vector<double> densities(classes_);
    double of_all = 0;
    for (std::size_t i = 0; i < answers_.size(); ++i) {
      densities[answers_[i].place] += weights[i] * kernels[i];
      of_all += weights[i] * kernels[i] * class_shares_[answers_[i].place];
    }
    for (std::size_t place = 0; place < classes_; ++place) {
      found.factors.push_back(class_shares_[place] > 0 ? densities[place] / of_all : 1);
    }
  }
  return found;
}

}  // namespace fulmar
