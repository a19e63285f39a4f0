#include "fulmar/imaging/phase_congruency.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <opencv2/core.hpp>
#include <opencv2/core/hal/hal.hpp>
#include <vector>

#include "fulmar/imaging/light.h"

namespace fulmar {
namespace {

using std::numbers::pi;

constexpr int kScales = 4;
constexpr int kDirections = 6;
constexpr double kShortestWavePx = 2;
constexpr double kScaleRatio = 2.5;
constexpr double kBandwidth = 0.55;  // The filters' sd over their frequency, on a log scale.
constexpr double kNoiseDeviations = 2;
constexpr float kLeastSpread = 0.3F;  // Congruency of fewer scales than this share counts little.
constexpr float kSpreadSharpness = 5;
constexpr float kTiny = 1e-4F;

// Each filter is the product of a ring and a wedge in the plane of frequencies.
class FilterBank {
 public:
  explicit FilterBank(cv::Size size) {
    cv::Mat1f across(size);
    cv::Mat1f up(size);
    const auto frequency = [](int index, int count) {
      return static_cast<float>(2 * index < count ? index : index - count) / count;
    };
    for (int y = 0; y < size.height; ++y) {
      for (int x = 0; x < size.width; ++x) across(y, x) = frequency(x, size.width);
      up.row(y) = -frequency(y, size.height);
    }
    across(0, 0) = 1;  // Far from every ring, so the mean level is dropped.
    cv::Mat1f radius;
    cv::magnitude(across, up, radius);
    cv::divide(across, radius, cos_);
    cv::divide(up, radius, sin_);
    cv::Mat1f low_pass;
    cv::pow(radius / 0.45, 30, low_pass);
    cv::Mat1f log_radius;
    cv::log(radius, log_radius);
    for (int scale = 0; scale < kScales; ++scale) {
      const cv::Mat1f offset =
          log_radius + std::log(kShortestWavePx * std::pow(kScaleRatio, scale));
      cv::exp(offset.mul(offset, -0.5 / std::pow(std::log(kBandwidth), 2)), rings[scale]);
      cv::divide(rings[scale], low_pass + 1, rings[scale]);
    }
  }

  // A raised cosine of three times the angle from this direction, out to 60 degrees.
  void wedge(int direction, cv::Mat1f& gains) const {
    const auto along = static_cast<float>(std::cos(direction * pi / kDirections));
    const auto aside = static_cast<float>(std::sin(direction * pi / kDirections));
    const float* cos = cos_[0];
    const float* sin = sin_[0];
    float* gain = gains[0];
    for (std::size_t at = 0, end = gains.total(); at < end; ++at) {
      const float near = std::max(0.5F, cos[at] * along + sin[at] * aside);
      gain[at] = 0.5F + near * (2 * near * near - 1.5F);
    }
  }

  std::array<cv::Mat1f, kScales> rings;

 private:
  cv::Mat1f cos_;
  cv::Mat1f sin_;
};

// The energy that noise reaches. The amplitudes of the shortest waves are mostly noise, with
// Rayleigh's distribution, and each longer scale adds less.
float noise_energy(const cv::Mat2f& shortest) {
  std::vector<float> squares;
  const std::size_t step = 1 + shortest.total() / 1000 / 2 * 2;
  for (std::size_t at = 0; at < shortest.total(); at += step)
    squares.push_back(shortest[0][at].dot(shortest[0][at]));
  const double scale = std::sqrt(quantile(squares, 0.5) / std::log(4)) *
                       (1 - std::pow(kScaleRatio, -kScales)) / (1 - 1 / kScaleRatio);
  return std::max<float>(kTiny,
                         scale * (std::sqrt(pi / 2) + kNoiseDeviations * std::sqrt(2 - pi / 2)));
}

// Within 2% from -4 to 2, in a form that becomes vector instructions.
float rough_exp(float x) {
  float power = 1 + x / 512;
#pragma GCC unroll 9
  for (int squaring = 0; squaring < 9; ++squaring) power *= power;
  return power;
}

void add_direction(const std::array<cv::Mat2f, kScales>& responses, std::size_t count,
                   float* __restrict moments) {
  const float noise = noise_energy(responses[0]);
  std::array<const float*, kScales> waves{};
  for (int scale = 0; scale < kScales; ++scale) waves[scale] = responses[scale].ptr<float>();
  for (std::size_t at = 0; at < count; ++at) {
    float even = 0;
    float odd = 0;
    for (const float* wave : waves) {
      even += wave[2 * at];
      odd += wave[2 * at + 1];
    }
    float out_of_step = 0;
    float amplitudes = kTiny;
    float largest = kTiny;
    for (const float* wave : waves) {
      out_of_step += std::abs(wave[2 * at] * odd - wave[2 * at + 1] * even);
      const float amplitude =
          std::sqrt(wave[2 * at] * wave[2 * at] + wave[2 * at + 1] * wave[2 * at + 1]);
      amplitudes += amplitude;
      largest = std::max(largest, amplitude);
    }
    const float sum = std::sqrt(even * even + odd * odd) + kTiny;
    const float energy = std::max(0.0F, sum - out_of_step / sum - noise);
    const float spread = (amplitudes / largest - 1) * (1.0F / (kScales - 1));
    const float congruency =
        energy / (amplitudes * (1 + rough_exp(kSpreadSharpness * (kLeastSpread - spread))));
    moments[at] += congruency * congruency * (2.0F / kDirections);
  }
}

}  // namespace

cv::Mat1f phase_congruency(const cv::Mat& grey) {
  const auto padding = [](int length) {
    return 4 * cv::getOptimalDFTSize((length + 3) / 4) - length;
  };
  cv::Mat padded;
  cv::copyMakeBorder(grey, padded, 0, padding(grey.rows), 0, padding(grey.cols),
                     cv::BORDER_REFLECT | cv::BORDER_ISOLATED);
  const cv::Size size = padded.size();
  // Intel's routines are worth their cost for the transforms alone (see opencv_threads.h).
  const bool used_ipp = cv::ipp::useIPP();
  cv::ipp::setUseIPP(true);
  cv::Mat2f spectrum;
  cv::dft(cv::Mat1f(padded), spectrum, cv::DFT_COMPLEX_OUTPUT | cv::DFT_SCALE);
  const auto inverse = cv::hal::DFT2D::create(size.width, size.height, CV_32F, 2, 2,
                                              CV_HAL_DFT_INVERSE | CV_HAL_DFT_IS_CONTINUOUS);
  cv::ipp::setUseIPP(used_ipp);
  const FilterBank bank(size);
  cv::Mat1f wedge(size);
  cv::Mat2f filtered(size);
  std::array<cv::Mat2f, kScales> responses;
  cv::Mat1f moments(size, 0);
  for (int direction = 0; direction < kDirections; ++direction) {
    bank.wedge(direction, wedge);
    for (int scale = 0; scale < kScales; ++scale) {
      const float* ring = bank.rings[scale][0];
      const float* gain = wedge[0];
      const float* in = spectrum.ptr<float>();
      auto* out = filtered.ptr<float>();
      for (std::size_t at = 0, end = filtered.total(); at < end; ++at) {
        out[2 * at] = in[2 * at] * (ring[at] * gain[at]);
        out[2 * at + 1] = in[2 * at + 1] * (ring[at] * gain[at]);
      }
      responses[scale].create(size);
      inverse->apply(filtered.data, filtered.step, responses[scale].data, responses[scale].step);
    }
    add_direction(responses, moments.total(), moments[0]);
  }
  return moments(cv::Rect({}, grey.size()));
}

}  // namespace fulmar
