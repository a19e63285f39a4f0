#pragma once

#include <Eigen/Core>
#include <span>

#include "fulmar/mapping/kernel.h"

namespace fulmar {

struct Measurement {
  FieldPoint point;
  Site site;
};

// An exact Gaussian process on a few dozen measurements that lie close together.
class LocalProcess {
 public:
  LocalProcess(const Kernel& kernel, std::span<const Measurement> measurements);

  // Of the smooth field, without the nugget.
  [[nodiscard]] Gaussian at(const FieldPoint& point) const;
  [[nodiscard]] double mean_at(const FieldPoint& point) const;

  // The log likelihood of the measurements, up to a constant, if the prior mean were higher by d,
  // is value + slope d - curvature d^2 / 2.
  struct Likelihood {
    double value = 0;
    double slope = 0;
    double curvature = 0;
  };
  [[nodiscard]] Likelihood likelihood() const;

 private:
  // With the measurements from `first` on.
  void covariances(const FieldPoint& point, int first, Eigen::Ref<Eigen::VectorXf> out) const;

  Kernel kernel_;
  FieldPoint origin_;  // Coordinates count from here, so that floats hold them.
  Eigen::ArrayXf east_m_, north_m_, depth_m_, time_s_, daylight_;
  Eigen::MatrixXf factor_;  // Cholesky's, in the lower triangle.
  Eigen::VectorXf whitened_;
  Eigen::VectorXf weights_;
};

}  // namespace fulmar
