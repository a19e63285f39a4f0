#include "fulmar/mapping/local_process.h"

namespace fulmar {
namespace {

float single(double value) { return static_cast<float>(value); }

}  // namespace

LocalProcess::LocalProcess(const Kernel& kernel, std::span<const Measurement> measurements)
    : kernel_(kernel) {
  const int count = static_cast<int>(measurements.size());
  const int groups = (count + kGroup - 1) / kGroup;
  if (count > 0) origin_ = measurements.front().point;
  const Lanes zero = Lanes::Zero();
  groups_.assign(groups, {zero, zero, zero, zero, zero, zero});
  whitened_.setZero(groups * kGroup);
  for (int row = 0; row < count; ++row) {
    const auto& [point, site] = measurements[row];
    Group& group = groups_[row / kGroup];
    const int lane = row % kGroup;
    group.east_m[lane] = single(point.position.east_m - origin_.position.east_m);
    group.north_m[lane] = single(point.position.north_m - origin_.position.north_m);
    group.depth_m[lane] = single(point.depth_m);
    group.time_s[lane] = single(point.time - origin_.time);
    group.daylight[lane] = single(point.daylight);
    group.present[lane] = 1;
    whitened_[row] = single(site.value - kernel.mean);
  }
  factor_.resize(groups * kGroup, count);
  inverse_diagonal_.resize(count);
  for (int column = 0; column < count; ++column) {
    const auto& [point, site] = measurements[column];
    const int top = column - column % kGroup;
    covariances(point, column / kGroup, factor_.col(column));
    for (int row = top; row < factor_.rows(); row += kGroup) {
      Lanes rest = factor_.col(column).segment<kGroup>(row);
      for (int earlier = 0; earlier < column; ++earlier) {
        rest -= factor_.col(earlier).segment<kGroup>(row).array() * factor_(column, earlier);
      }
      if (row == top) {
        const float noise = single(squared(kernel.nugget)) + 1 / site.precision;
        inverse_diagonal_[column] = 1 / std::sqrt(std::max(rest[column - top], 0.0F) + noise);
      }
      factor_.col(column).segment<kGroup>(row) = rest * inverse_diagonal_[column];
    }
    factor_.col(column).segment(top, column - top + 1).setZero();
  }
  whiten(whitened_);
}

[[gnu::flatten]] void LocalProcess::covariances(const FieldPoint& point, int first,
                                                Eigen::Ref<Eigen::VectorXf> out) const {
  const LocalPoint position = point.position - origin_.position;
  const float per_m2 = single(1 / squared(kernel_.horizontal_m));
  const float per_depth_m2 = single(1 / squared(kernel_.vertical_m));
  const float mixing_per_s = single(2 * kernel_.diffusivity_m2_s) * per_m2;
  const float straying_per_s2 = single(squared(kernel_.current_sd_m_s)) * per_m2;
  const float twilight = single(squared(kernel_.twilight_m)) * per_depth_m2;
  const float fading_per_s = single(1 / kernel_.memory_s);
  const float fine_variance = single(squared(kernel_.sd) * Kernel::kFineShare);
  const float broad_variance = single(squared(kernel_.sd)) - fine_variance;
  for (int index = first; index < std::ssize(groups_); ++index) {
    const Group& group = groups_[index];
    const Lanes apart_s = (group.time_s - single(point.time - origin_.time)).abs();
    // The shares of the blurred scales, squared, that the unblurred ones make up.
    const Lanes across = (1 + apart_s * (mixing_per_s + apart_s * straying_per_s2)).inverse();
    const Lanes down =
        (1 + (group.daylight - single(point.daylight)).square() * twilight).inverse();
    const Lanes apart_m2 = (group.east_m - single(position.east_m)).square() +
                           (group.north_m - single(position.north_m)).square();
    const Lanes exponent =
        apart_m2 * across * (per_m2 / 2) +
        (group.depth_m - single(point.depth_m)).square() * down * (per_depth_m2 / 2) +
        apart_s * fading_per_s;
    // The floor keeps products of covariances from becoming denormal, which is slow.
    const Lanes broad = (across * down.sqrt() * (-exponent.min(10.0F)).exp()).max(1e-5F);
    out.segment<kGroup>(index * kGroup) =
        group.present * (broad_variance * broad + fine_variance * broad.square().square());
  }
}

void LocalProcess::whiten(Eigen::VectorXf& values) const {
  for (int column = 0; column < factor_.cols(); ++column) {
    const float value = values[column] * inverse_diagonal_[column];
    values[column] = value;
    for (int row = column - column % kGroup; row < factor_.rows(); row += kGroup) {
      values.segment<kGroup>(row) -= factor_.col(column).segment<kGroup>(row) * value;
    }
  }
}

Gaussian LocalProcess::at(const FieldPoint& point) const {
  Eigen::VectorXf links(whitened_.size());
  covariances(point, 0, links);
  whiten(links);
  const double prior = squared(kernel_.sd);
  return {kernel_.mean + links.dot(whitened_), std::max(prior - links.squaredNorm(), 1e-4 * prior)};
}

LocalProcess::Likelihood LocalProcess::likelihood() const {
  Eigen::VectorXf ones = Eigen::VectorXf::Zero(whitened_.size());
  ones.head(factor_.cols()).setOnes();
  whiten(ones);
  return {inverse_diagonal_.array().log().sum() - 0.5 * whitened_.squaredNorm(),
          ones.dot(whitened_), ones.squaredNorm()};
}

}  // namespace fulmar
