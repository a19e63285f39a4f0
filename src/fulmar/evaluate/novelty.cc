#include "fulmar/evaluate/novelty.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <opencv2/core.hpp>

#include "fulmar/core/checked_json.h"
#include "fulmar/core/error.h"
#include "fulmar/similarity/pca.h"

namespace fulmar {
namespace {

constexpr std::size_t kShrunkDirections = 48;
constexpr std::size_t kFewestValidationImages = 3;
constexpr std::size_t kMostRungs = 200;
constexpr double kLeastSpread = 0.25;  // A few images can agree by chance.
constexpr double kStoredSteps = 4096;  // Vectors are kept as whole numbers of these to the unit.

using Signs = std::array<double, 2>;

// The products of a vector with each of `rows`.
std::vector<float> products(const std::vector<float>& rows, const std::vector<float>& vector) {
  std::vector<float> dots;
  for (const float* row = rows.data(); row != rows.data() + rows.size(); row += vector.size()) {
    dots.push_back(std::transform_reduce(vector.begin(), vector.end(), row, 0.0F));
  }
  return dots;
}

std::vector<float> direction_of(const NoveltyModel& model, std::span<const float> embedding) {
  std::vector<float> offset(embedding.size());
  std::ranges::transform(embedding, model.centre, offset.begin(), std::minus());
  const float* row = model.shrinkers.data();
  for (const float along : products(model.shrinkers, offset)) {
    for (float& value : offset) value -= along * *row++;
  }
  const float length = std::max(cv::norm(offset), 1e-9);
  for (float& value : offset) value /= length;
  return offset;
}

Signs signs_of(const NoveltyModel& model, std::span<const float> embedding,
               std::span<const float> probabilities) {
  const double cosine = std::ranges::max(products(model.means, direction_of(model, embedding)));
  double entropy = 0;
  for (const float probability : probabilities) {
    if (probability > 0) entropy -= probability * std::log(probability);
  }
  return {std::log(std::max(entropy, 1e-7)), std::log(std::max(1 - cosine, 1e-4))};
}

double sum_of(const NoveltyModel& model, const Signs& signs) {
  return model.weights[0] * signs[0] + model.weights[1] * signs[1];
}

double rank_of(const NoveltyModel& model, double sum) {
  const std::vector<double>& ladder = model.ladder;
  const double tail = 1 / (model.validation_images + 1);
  if (!(sum > ladder.front())) return tail / (1 + std::fmax(ladder.front() - sum, 0));
  if (sum >= ladder.back()) return 1 - tail * std::exp(ladder.back() - sum);
  const auto above = std::ranges::upper_bound(ladder, sum);
  const double rungs = above - ladder.begin() - (*above - sum) / (*above - above[-1]);
  return tail + (1 - 2 * tail) * rungs / (ladder.size() - 1);
}

// The centre, the shrinkers and the class means.
NoveltyModel fit_geometry(const EmbeddedImages& training) {
  const std::size_t count = training.classes.size();
  FeatureRows rows{training.embeddings.size() / count, training.embeddings};
  NoveltyModel model{.centre = std::vector<float>(rows.columns)};
  std::map<int, double> sizes;
  for (const int class_index : training.classes) ++sizes[class_index];
  std::map<int, std::vector<float>> means;
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<float>& mean = means.try_emplace(training.classes[i], rows.columns).first->second;
    const double size = sizes[training.classes[i]];
    for (std::size_t j = 0; j < rows.columns; ++j) {
      mean[j] += rows[i][j] / size;
      model.centre[j] += rows[i][j] / count;
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    std::ranges::transform(rows[i], means[training.classes[i]], &rows.values[i * rows.columns],
                           std::minus());
  }
  // The strongest directions are brought down to the spread of the weakest among them.
  const PrincipalComponents within =
      fit_pca(rows, {.components = std::min(kShrunkDirections, 1 + count / 8)});
  const double floor = 1e-12 + 0.1 * std::reduce(within.variance.begin(), within.variance.end()) /
                                   static_cast<double>(rows.columns);
  for (std::size_t i = 0; i + 1 < within.variance.size(); ++i) {
    const double kept = std::sqrt((within.variance.back() + floor) / (within.variance[i] + floor));
    for (const float loading : within.loadings[i]) {
      model.shrinkers.push_back(loading * std::sqrt(std::max(1 - kept, 0.0)));
    }
  }
  for (const auto& [class_index, mean] : means) {
    std::ranges::copy(direction_of(model, mean), std::back_inserter(model.means));
  }
  return model;
}

std::vector<int> in_steps(const std::vector<float>& values) {
  std::vector<int> steps(values.size());
  std::ranges::transform(values, steps.begin(),
                         [](float value) { return std::lround(value * kStoredSteps); });
  return steps;
}

std::vector<float> from_steps(std::vector<float> steps) {
  for (float& value : steps) value /= kStoredSteps;
  return steps;
}

}  // namespace

std::string fit_novelty(const EmbeddedImages& training, const EmbeddedImages& validation) {
  const std::size_t count = validation.classes.size();
  if (count < kFewestValidationImages || training.classes.size() < 2) return "";
  if (training.embeddings.empty()) return "";
  NoveltyModel model = fit_geometry(training);
  const FeatureRows embeddings{model.centre.size(), validation.embeddings};
  const FeatureRows probabilities{validation.probabilities.size() / count,
                                  validation.probabilities};
  std::vector<Signs> signs(count);
  for (std::size_t i = 0; i < count; ++i)
    signs[i] = signs_of(model, embeddings[i], probabilities[i]);
  cv::Scalar mean;
  cv::Scalar spread;
  cv::meanStdDev(cv::Mat(count, 1, CV_64FC2, signs.data()), mean, spread);
  model.weights = {1 / std::max(spread[0], kLeastSpread), 1 / std::max(spread[1], kLeastSpread)};

  std::vector<double> sums(count);
  std::ranges::transform(signs, sums.begin(), [&](const Signs& one) { return sum_of(model, one); });
  std::ranges::sort(sums);
  const std::size_t rungs = std::min(count, kMostRungs);
  for (std::size_t i = 0; i < rungs; ++i)
    model.ladder.push_back(sums[i * (count - 1) / (rungs - 1)]);
  model.validation_images = count;

  // Each class starts with one imagined image of middling novelty.
  std::vector<double> images(probabilities.columns, 1);
  model.usual_novelty.assign(probabilities.columns, 0.5);
  for (std::size_t i = 0; i < count; ++i) {
    const std::span row = probabilities[i];
    const std::size_t best = std::ranges::max_element(row) - row.begin();
    double& usual = model.usual_novelty[best];
    usual += (rank_of(model, sum_of(model, signs[i])) - usual) / ++images[best];
  }
  return CheckedJson({{"centre", model.centre},
                      {"shrinkers", in_steps(model.shrinkers)},
                      {"means", in_steps(model.means)},
                      {"weights", model.weights},
                      {"ladder", model.ladder},
                      {"validation_images", count},
                      {"usual_novelty", model.usual_novelty}})
      .dump();
}

NoveltyModel NoveltyModel::from_json(std::string_view text) try {
  const auto all = CheckedJson::parse(text);
  NoveltyModel model{all.at("centre"),
                     from_steps(all.at("shrinkers")),
                     from_steps(all.at("means")),
                     all.at("weights"),
                     all.at("ladder"),
                     all.at("validation_images"),
                     all.at("usual_novelty")};
  const std::size_t width = model.centre.size();
  if (width == 0 || model.means.empty() || model.means.size() % width != 0 ||
      model.shrinkers.size() % width != 0 || model.weights.size() != 2 || model.ladder.empty() ||
      !std::ranges::is_sorted(model.ladder) || model.validation_images < 1) {
    throw Error("the parts of its novelty model do not fit together");
  }
  return model;
} catch (const CheckedJson::exception& error) {
  throw Error("its novelty model is damaged ({})", error.what());
}

double NoveltyModel::novelty(std::span<const float> embedding,
                             std::span<const float> probabilities) const {
  if (embedding.size() != centre.size() || probabilities.size() != usual_novelty.size()) {
    throw Error("its novelty model is for {} classes and an embedding of {} numbers",
                usual_novelty.size(), centre.size());
  }
  return rank_of(*this, sum_of(*this, signs_of(*this, embedding, probabilities)));
}

void UnknownRule::declare(Settings& settings) {
  settings
      .add("unknown-above", unknown_above,
           "An object stranger than this share of the model's validation images is labelled "
           "unknown; with 1 none is")
      .range(0, 1);
}

void DriftWatch::add(const NoveltyModel& model, int predicted_class, double novelty) {
  excess_ += novelty - model.usual_novelty[predicted_class];
  ++objects_;
  validation_images_ = model.validation_images;
}

std::optional<double> DriftWatch::drift() const {
  return objects_ == 0 ? std::nullopt : std::optional(excess_ / objects_);
}

bool DriftWatch::has_drifted() const {
  constexpr double kMatters = 0.1;
  constexpr double kFewestObjects = 10;
  // Without drift novelty is uniform, and so has a variance of 1 / 12.
  const double chance = 3 * std::sqrt((1 / objects_ + 1 / validation_images_) / 12);
  return objects_ >= kFewestObjects && drift() > std::max(kMatters, chance);
}

}  // namespace fulmar
