#pragma once

#include "fulmar/mapping/plane.h"

namespace fulmar {

struct Gaussian {
  double mean = 0;
  double variance = 0;
};

// Where and when the field is measured or asked for. The position is that of the water at the time
// of the map's last drift.
struct FieldPoint {
  LocalPoint position;
  double depth_m = 0;
  UnixTime time = 0;
  double daylight = 0;
};

// A cell's evidence about the field, as if it were one measurement with Gaussian noise.
struct Site {
  float value = 0;
  float precision = 0;  // 0: not worked out yet.
  float fitted = 0;     // The field's posterior mean there, when the site was last worked out.

  template <class Archive>
  void serialize(Archive& archive) {
    archive(value, precision, fitted);
  }
};

// The prior of a field that moves with the water.
//
// At one instant it has a squared-exponential covariance. Over a time t, mixing and the error of
// the current displace the water by an unknown distance of variance s^2 = 2Kt + (ut)^2. Averaging
// the covariance over that displacement widens the scale from L^2 to L^2 + s^2 and lowers the peak
// to match, so an old sample says less, about more water. Depth is blurred in the same way across
// dawn and dusk, when animals may have moved. What remains fades with the patches' lifetime.
struct Kernel {
  // This share of the variance lies at half the scales, so that many counts can show a small patch
  // among large ones. Its correlation is the fourth power of the other.
  static constexpr double kFineShare = 0.02;
  // Learnt from the samples.
  double mean = 0;
  double sd = 0.6;
  double horizontal_m = 200;
  double vertical_m = 4;
  double twilight_m = 6;  // The sd of the change in depth between night and day.
  double nugget = 0.1;    // The sd of what differs from cell to cell.
  // Given.
  double diffusivity_m2_s = 0;
  double current_sd_m_s = 0;
  double memory_s = 1;

  [[nodiscard]] double displacement_variance_m2(double seconds) const {
    return 2 * diffusivity_m2_s * std::abs(seconds) + squared(current_sd_m_s * seconds);
  }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(mean, sd, horizontal_m, vertical_m, twilight_m, nugget, current_sd_m_s);
  }
};

}  // namespace fulmar
