#include "fulmar/similarity/discriminant.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "fulmar/core/ranks.h"

namespace fulmar {
namespace {

constexpr std::size_t kMostExamples = 16'000;  // For the covariance, and again for the means.
constexpr std::size_t kBlock = 512;            // Rows that stay in the cache together.
constexpr float kShrinkage = 0.4;              // The sphere is worth so many examples a dimension.

using Example = std::pair<Directions::Row, int>;  // With its group.

// One half of the sum of squares about the groups' means. Each dimension's deviations become
// one row of bytes, so that the quick dot product does the work.
Eigen::MatrixXf scatter_within(const Directions& directions, std::span<const Example> examples,
                               const Eigen::MatrixXf& means) {
  const std::size_t dimensions = directions.dimensions();
  Eigen::MatrixXf scatter = Eigen::MatrixXf::Zero(dimensions, dimensions);
  for (std::size_t first = 0; first < examples.size(); first += kBlock) {
    const std::size_t count = std::min(kBlock, examples.size() - first);
    const std::size_t stride = count + 16;  // Not a power of two, which would thrash the cache.
    std::vector<float> deviations(stride * dimensions);
    for (std::size_t i = 0; i < count; ++i) {
      const auto [row, group] = examples[first + i];
      const std::vector<float> vector = directions.at(row);
      for (std::size_t d = 0; d < dimensions; ++d) {
        deviations[d * stride + i] = vector[d] - means(d, group);
      }
    }
    Directions columns(count, dimensions);
    std::vector<float> lengths;
    for (std::size_t d = 0; d < dimensions; ++d) {
      const auto column = std::span(deviations).subspan(d * stride, count);
      lengths.push_back(columns.add(column));
      const std::vector<float> products = columns.dots(DirectionProbe(column));
      for (std::size_t other = 0; other <= d; ++other) {
        scatter(other, d) += products[other] * lengths[other];
      }
    }
  }
  return scatter.transpose();
}

}  // namespace

GroupDiscriminant::GroupDiscriminant(const Directions& directions,
                                     const std::vector<std::vector<Directions::Row>>& groups) {
  std::size_t total = 0;
  for (const auto& group : groups) total += group.size();
  const std::size_t dimensions = directions.dimensions();
  Eigen::MatrixXf means(dimensions, groups.size());
  std::vector<Example> examples;
  for (int group = 0; group < std::ssize(groups); ++group) {
    const std::size_t share = groups[group].size() * kMostExamples / total;
    const std::size_t wanted = std::max(share, kMostExamples / 2 / groups.size() + 1);
    std::vector<Directions::Row> rows = some_rows(groups[group].size(), wanted, group);
    for (Directions::Row& row : rows) {
      row = groups[group][row];
      examples.emplace_back(row, group);
    }
    std::ranges::copy(directions.mean(rows), &means(0, group));
  }
  Eigen::MatrixXf covariance = scatter_within(directions, examples, means);
  const float variance = (covariance.trace() + 0.5F) / (examples.size() - groups.size() + 1);
  covariance.diagonal().array() += kShrinkage * variance;
  covariance /= examples.size() + kShrinkage * dimensions;
  const Eigen::MatrixXf weights = covariance.llt().solve(means);
  for (int group = 0; group < std::ssize(groups); ++group) {
    weights_.emplace_back(std::span(&weights.coeffRef(0, group), dimensions));
    biases_.push_back(std::log(groups[group].size()) -
                      weights.col(group).dot(means.col(group)) / 2);
  }
}

void GroupDiscriminant::score(const Directions& directions, std::span<const Directions::Row> rows,
                              auto&& take) const {
  for (std::size_t first = 0; first < rows.size(); first += kBlock) {
    const auto block = rows.subspan(first, std::min(kBlock, rows.size() - first));
    for (int group = 0; group < std::ssize(weights_); ++group) {
      const std::vector<float> products = directions.dots(weights_[group], block);
      for (std::size_t i = 0; i < block.size(); ++i) {
        take(first + i, group, products[i] + biases_[group]);
      }
    }
  }
}

std::vector<GroupVote> GroupDiscriminant::votes(const Directions& directions,
                                                std::span<const Directions::Row> rows) const {
  std::vector<GroupVote> votes(rows.size());
  std::vector<float> highest(rows.size(), -INFINITY);
  score(directions, rows, [&](std::size_t i, int group, float value) {
    votes[i] = value > highest[i]
                   ? GroupVote{group, value - highest[i]}
                   : GroupVote{votes[i].best, std::min(votes[i].margin, highest[i] - value)};
    highest[i] = std::max(highest[i], value);
  });
  return votes;
}

std::vector<float> GroupDiscriminant::margins(const Directions& directions,
                                              std::span<const Directions::Row> rows,
                                              int group) const {
  constexpr std::size_t kMostProducts = 3'000'000;
  std::vector<float> margins = directions.dots(weights_[group], rows);
  float least = -INFINITY;
  if (const std::size_t most = kMostProducts / weights_.size(); rows.size() > most) {
    std::vector<float> ranked = margins;
    least = value_at_rank(ranked, rows.size() - 1 - most);
  }
  std::vector<Directions::Row> close;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (margins[i] > least) close.push_back(rows[i]);
  }
  std::vector<float> rivals(close.size(), -INFINITY);
  score(directions, close, [&](std::size_t i, int other, float value) {
    if (other != group) rivals[i] = std::max(rivals[i], value - biases_[group]);
  });
  const float strongest = close.empty() ? 0 : std::ranges::max(rivals);
  for (std::size_t next = 0; float& margin : margins) {
    margin -= margin > least ? rivals[next++] : strongest;
  }
  return margins;
}

}  // namespace fulmar
