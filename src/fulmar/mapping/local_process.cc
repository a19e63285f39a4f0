#include "fulmar/mapping/local_process.h"

namespace fulmar {

LocalProcess::LocalProcess(const Kernel& kernel, std::span<const Measurement> measurements)
    : kernel_(kernel) {
  const int count = static_cast<int>(measurements.size());
  if (count > 0) origin_ = measurements.front().point;
  for (Eigen::ArrayXf* axis : {&east_m_, &north_m_, &depth_m_, &time_s_, &daylight_}) {
    axis->resize(count);
  }
  whitened_.resize(count);
  for (int row = 0; row < count; ++row) {
    const auto& [point, site] = measurements[row];
    east_m_[row] = static_cast<float>(point.position.east_m - origin_.position.east_m);
    north_m_[row] = static_cast<float>(point.position.north_m - origin_.position.north_m);
    depth_m_[row] = static_cast<float>(point.depth_m);
    time_s_[row] = static_cast<float>(point.time - origin_.time);
    daylight_[row] = static_cast<float>(point.daylight);
    whitened_[row] = static_cast<float>(site.value - kernel.mean);
  }
  // Column by column, since Eigen's blocked LLT takes twice as long at this size.
  factor_.resize(count, count);
  for (int column = 0; column < count; ++column) {
    const auto& [point, site] = measurements[column];
    auto below = factor_.col(column).tail(count - column);
    covariances(point, column, below);
    const auto noise = static_cast<float>(squared(kernel.nugget) + 1 / site.precision);
    below[0] += noise;
    below.noalias() -= factor_.bottomLeftCorner(count - column, column) *
                       factor_.row(column).head(column).transpose();
    below[0] = std::max(below[0], noise);  // True in exact arithmetic.
    below /= std::sqrt(below[0]);
  }
  factor_.triangularView<Eigen::Lower>().solveInPlace(whitened_);
  weights_ = factor_.triangularView<Eigen::Lower>().transpose().solve(whitened_);
}

void LocalProcess::covariances(const FieldPoint& point, int first,
                               Eigen::Ref<Eigen::VectorXf> out) const {
  const auto single = [](double value) { return static_cast<float>(value); };
  const auto from = [&](const Eigen::ArrayXf& axis, double value) {
    return axis.tail(axis.size() - first) - single(value);
  };
  const LocalPoint position = point.position - origin_.position;
  const double scale_m2 = squared(kernel_.horizontal_m);
  const auto apart_s = from(time_s_, point.time - origin_.time).abs();
  // The shares of the blurred scales, squared, that the unblurred ones make up.
  const auto across = (1 + apart_s * (single(2 * kernel_.diffusivity_m2_s / scale_m2) +
                                      apart_s * single(squared(kernel_.current_sd_m_s) / scale_m2)))
                          .inverse();
  const auto down = (1 + from(daylight_, point.daylight).square() *
                             single(squared(kernel_.twilight_m / kernel_.vertical_m)))
                        .inverse();
  const auto exponent =
      (from(east_m_, position.east_m).square() + from(north_m_, position.north_m).square()) *
          across * single(0.5 / scale_m2) +
      from(depth_m_, point.depth_m).square() * down * single(0.5 / squared(kernel_.vertical_m)) +
      apart_s * single(1 / kernel_.memory_s);
  // The cap keeps products of covariances from becoming denormal, which is slow.
  out = single(squared(kernel_.sd)) * across * down.sqrt() * (-exponent.min(12.0F)).exp();
}

double LocalProcess::mean_at(const FieldPoint& point) const {
  Eigen::VectorXf links(weights_.size());
  covariances(point, 0, links);
  return kernel_.mean + links.dot(weights_);
}

Gaussian LocalProcess::at(const FieldPoint& point) const {
  Eigen::VectorXf links(weights_.size());
  covariances(point, 0, links);
  factor_.triangularView<Eigen::Lower>().solveInPlace(links);
  const double prior = squared(kernel_.sd);
  return {kernel_.mean + links.dot(whitened_), std::max(prior - links.squaredNorm(), 1e-4 * prior)};
}

LocalProcess::Likelihood LocalProcess::likelihood() const {
  Eigen::VectorXf ones = Eigen::VectorXf::Ones(weights_.size());
  factor_.triangularView<Eigen::Lower>().solveInPlace(ones);
  return {-0.5 * whitened_.squaredNorm() - factor_.diagonal().array().log().sum(),
          ones.dot(whitened_), ones.squaredNorm()};
}

}  // namespace fulmar
