#include "fulmar/traits/ruler.h"

#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>
#include <span>

#include "fulmar/core/ranks.h"
#include "fulmar/traits/peaks.h"

namespace fulmar {
namespace {

constexpr std::size_t kLeastMarks = 6;
constexpr int kBandPx = 4;

// From 0 to 90: marks, and the edges that run along them, are at right angles.
double edge_angle_deg(const cv::Mat1f& grey) {
  cv::Mat1f smooth;
  cv::Mat1f across;
  cv::Mat1f down;
  cv::GaussianBlur(grey, smooth, {}, 1);
  cv::Scharr(smooth, across, CV_32F, 1, 0);
  cv::Scharr(smooth, down, CV_32F, 0, 1);
  std::array<double, 90> strength{};
  for (std::size_t at = 0; at < grey.total(); ++at) {
    const float x = across[0][at];
    const float y = down[0][at];
    strength[cvRound(cv::fastAtan2(y, x)) % 90] += x * x + y * y;
  }
  double best_sum = -1;
  double angle = 0;
  for (int middle = 0; middle < 90; ++middle) {
    double sum = 1e-30;
    double moment = 0;
    for (int offset = -4; offset <= 4; ++offset) {
      sum += strength[(middle + offset + 90) % 90];
      moment += offset * strength[(middle + offset + 90) % 90];
    }
    if (sum > best_sum) angle = middle + moment / sum;
    best_sum = std::max(best_sum, sum);
  }
  return angle;
}

// A row for each band. What lies outside the image is NaN.
cv::Mat1f bands_at(const cv::Mat1f& grey, double angle_deg) {
  const int side = kBandPx * cvCeil(std::hypot(grey.cols, grey.rows) / kBandPx);
  cv::Mat1d turn = cv::getRotationMatrix2D(cv::Point2f(grey.cols, grey.rows) / 2, angle_deg, 1);
  turn(0, 2) += (side - grey.cols) / 2.0;
  turn(1, 2) += (side - grey.rows) / 2.0;
  cv::Mat1f turned;
  cv::warpAffine(grey, turned, turn, {side, side}, cv::INTER_LINEAR, cv::BORDER_CONSTANT, NAN);
  cv::resize(turned, turned, {side, side / kBandPx}, 0, 0, cv::INTER_AREA);
  return turned;
}

// The middle of each peak's upper half.
std::vector<double> line_places(const std::vector<double>& profile, double prominence) {
  const std::vector<int> peaks = find_peaks(profile, prominence, std::ranges::max(profile));
  std::vector<double> places;
  for (std::size_t index = 0; index < peaks.size(); ++index) {
    const auto top = profile.begin() + peaks[index];
    const auto left =
        std::min_element(profile.begin() + (index > 0 ? peaks[index - 1] : 0), top + 1);
    const auto right = std::min_element(
        top, index + 1 < peaks.size() ? profile.begin() + peaks[index + 1] : profile.end());
    const double half = (*top + std::max(*left, *right)) / 2;
    double sum = 0;
    double moment = 0;
    for (auto at = left; at <= right; ++at) {
      sum += std::max(0.0, *at - half);
      moment += std::max(0.0, *at - half) * (at - profile.begin());
    }
    if (sum > 0) places.push_back(moment / sum);
  }
  return places;
}

std::span<const double> longest_even_run(std::span<const double> places) {
  std::span<const double> longest;
  for (std::size_t begin = 0, end = 0; begin + 1 < places.size();
       begin = std::max(begin + 1, end - 2)) {
    for (end = begin + 2; end < places.size(); ++end) {
      const double spacing = (places[end - 1] - places[begin]) / (end - 1 - begin);
      if (std::abs(places[end] - places[end - 1] - spacing) >
          std::min(0.1 * spacing + 1, 0.3 * spacing))
        break;
    }
    if (end - begin > longest.size()) longest = places.subspan(begin, end - begin);
  }
  return longest;
}

RulerMarks fit_spacing(std::span<const double> places) {
  const double count = places.size();
  const double spread = count * (count * count - 1) / 12;
  const auto offset = [&](std::size_t index) { return index - (count - 1) / 2; };
  double mean = 0;
  double spacing = 0;
  for (std::size_t index = 0; index < places.size(); ++index) {
    mean += places[index] / count;
    spacing += offset(index) * places[index] / spread;
  }
  double squares = 0;
  for (std::size_t index = 0; index < places.size(); ++index) {
    squares += std::pow(places[index] - mean - spacing * offset(index), 2);
  }
  return {static_cast<int>(count), spacing, std::sqrt(squares / (count - 2) / spread)};
}

// The part of a band that lies in the image, and its noise: marks go on into the next band.
std::pair<std::vector<double>, double> profile_of(const cv::Mat1f& bands, int band) {
  std::vector<double> profile;
  std::vector<double> changes{0};
  for (int x = 0; x < bands.cols; ++x) {
    if (std::isnan(bands(band, x) + bands(band + 1, x))) continue;
    profile.push_back((bands(band, x) + bands(band + 1, x)) / 2);
    changes.push_back(std::abs(bands(band, x) - bands(band + 1, x)));
  }
  return {std::move(profile), upper_median(changes)};
}

}  // namespace

std::optional<RulerMarks> find_ruler_marks(const cv::Mat1f& grey) {
  const double angle_deg = edge_angle_deg(grey);
  std::vector<RulerMarks> runs;
  for (const double turn_deg : {angle_deg, angle_deg - 90}) {
    const cv::Mat1f bands = bands_at(grey, turn_deg);
    for (int band = 0; band + 1 < bands.rows; ++band) {
      auto [profile, noise] = profile_of(bands, band);
      if (profile.size() < 3 * kLeastMarks) continue;
      const auto [low, high] = std::ranges::minmax(profile);
      for (int polarity = 0; polarity < 2; ++polarity) {
        for (double& value : profile) value = -value;
        const std::vector<double> places =
            line_places(profile, std::max({0.2 * (high - low), 6 * noise, 0.02}));
        const std::span<const double> run = longest_even_run(places);
        if (run.size() < kLeastMarks) continue;
        RulerMarks marks = fit_spacing(run);
        const std::size_t half = (run.size() + 1) / 2;
        marks.unevenness = std::abs(fit_spacing(run.first(half)).spacing_px -
                                    fit_spacing(run.last(half)).spacing_px) /
                           marks.spacing_px;
        runs.push_back(marks);
      }
    }
  }
  if (runs.empty()) return std::nullopt;
  const int most = std::ranges::max(runs, {}, &RulerMarks::count).count;
  std::erase_if(runs, [&](const RulerMarks& marks) { return marks.count < 0.8 * most; });
  // Chance lines up a few blobs in one band, but real marks cross several.
  if (runs.size() < 3 && most < 12) return std::nullopt;
  std::ranges::sort(runs, {}, &RulerMarks::spacing_px);
  RulerMarks marks = runs[runs.size() / 2];
  marks.count = most;
  return marks;
}

}  // namespace fulmar
