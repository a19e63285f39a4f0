#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "fulmar/mapping/kernel.h"

namespace fulmar {

struct Measurement {
  FieldPoint point;
  Site site;
};

// An exact Gaussian process on a few dozen measurements that lie close together.
//
// At this size a general Cholesky routine spends its time on loop ends. So the measurements go in
// groups of eight, the last filled up with ones that say nothing, and each group stays in
// registers.
class LocalProcess {
 public:
  LocalProcess(const Kernel& kernel, std::span<const Measurement> measurements);

  // Of the smooth field, without the nugget.
  [[nodiscard]] Gaussian at(const FieldPoint& point) const;

  // The log likelihood of the measurements, up to a constant, if the prior mean were higher by d,
  // is value + slope d - curvature d^2 / 2.
  struct Likelihood {
    double value = 0;
    double slope = 0;
    double curvature = 0;
  };
  [[nodiscard]] Likelihood likelihood() const;

 private:
  static constexpr int kGroup = 8;
  using Lanes = Eigen::Array<float, kGroup, 1>;
  struct Group {
    Lanes east_m, north_m, depth_m, time_s, daylight;
    Lanes present;  // 1 or 0.
  };

  // With the groups from `first` on.
  void covariances(const FieldPoint& point, int first, Eigen::Ref<Eigen::VectorXf> out) const;
  void whiten(Eigen::VectorXf& values) const;  // Solves by the factor.

  Kernel kernel_;
  FieldPoint origin_;  // Coordinates count from here, so that floats hold them.
  std::vector<Group> groups_;
  Eigen::MatrixXf factor_;  // Cholesky's, below the diagonal. A column for each measurement.
  Eigen::VectorXf inverse_diagonal_;
  Eigen::VectorXf whitened_;
};

}  // namespace fulmar
