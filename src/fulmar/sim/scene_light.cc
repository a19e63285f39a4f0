#include "fulmar/sim/scene_light.h"

#include <algorithm>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

double bell(double offset, double sd) { return std::exp(-0.5 * offset * offset / (sd * sd)); }
double ramp(double inside, double width) { return std::clamp(0.5 + inside / width, 0.0, 1.0); }

// `u` runs from 0 to 1 across the frame, and `v` down it.
double uneven_level(double u, double v) {
  return 225 * (1 - 0.15 * u) * (1 - 0.8 * (std::pow(u - 0.45, 2) + std::pow(v - 0.5, 2)));
}

// The constants follow levels read from a frame of the AILARON vehicle's camera.
double rig_level(double u, double v) {
  constexpr double kHousing = 6;
  constexpr double kLampSpacing = 0.1;
  const double outward = std::max(0.075 - u, u - 0.895);
  const double lamps = 1 + 0.35 * std::cos(2 * std::numbers::pi * (v - 0.135) / kLampSpacing);
  const double glow = 190 * std::exp(-std::abs(u - 0.09) / 0.11) +
                      200 * std::exp(-std::abs(u - 0.87) / 0.10) +
                      130 * lamps * bell(u - 0.09, 0.018) + 40 * bell(u - 0.865, 0.025);
  double level = 50 + 60 * bell(v - 0.38, 0.3) + glow / (1 + std::exp((v - 0.82) / 0.05));
  if (outward > 0) level *= 0.14 + 0.86 * bell(outward, 0.017);
  const double aperture = ramp(0.5 - std::hypot(u - 0.5, (v - 0.47) * 0.84), 0.004) *
                          ramp(v - 0.016 - 0.02 * u, 0.012) * ramp(0.99 - v, 0.008);
  return std::lerp(kHousing, level, aperture);
}

cv::Mat sample(double (*level)(double, double), cv::Size size) {
  cv::Mat1f coarse(std::min(size.height, 512), std::min(size.width, 612));
  for (int y = 0; y < coarse.rows; ++y) {
    for (int x = 0; x < coarse.cols; ++x) {
      coarse(y, x) = level((x + 0.5) / coarse.cols, (y + 0.5) / coarse.rows);
    }
  }
  cv::Mat fine;
  cv::resize(coarse, fine, size);
  return fine;
}

}  // namespace

SceneLight scene_light(std::string_view lighting, cv::Size size) {
  if (lighting == "even") return {cv::Mat1f(size, 200)};
  if (lighting == "uneven") return {sample(uneven_level, size), {1, 0.98F, 0.94F}};
  if (lighting == "rig") return {sample(rig_level, size), {1, 0.9F, 0.64F}};
  throw UsageError("there is no lighting \"{}\"", lighting);
}

}  // namespace fulmar
