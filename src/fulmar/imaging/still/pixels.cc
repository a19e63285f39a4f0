#include "fulmar/imaging/still/pixels.h"

#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include <queue>

#include "fulmar/geometry/regions.h"
#include "fulmar/imaging/light.h"

namespace fulmar {

Still Still::within(cv::Rect box) const {
  if (box.size() == field.size()) return *this;
  Still part{.field = field(box).clone()};
  for (const cv::Mat1f& plane : planes) part.planes.push_back(plane(box).clone());
  return part;
}

Still Still::shrunk(int longest_side_px) const {
  const double scale = 1.0 * longest_side_px / std::max(field.cols, field.rows);
  if (scale >= 1) return *this;
  const cv::Size size(std::max(cvRound(field.cols * scale), 1),
                      std::max(cvRound(field.rows * scale), 1));
  Still small;
  for (const cv::Mat1f& plane : planes) small.planes.push_back(resized(plane, size));
  cv::resize(field, small.field, size, 0, 0, cv::INTER_AREA);
  small.field = small.field == 255;
  return small;
}

double white_level(const cv::Mat& image) {
  return image.depth() == CV_8U ? 255 : std::max(cv::norm(image, cv::NORM_INF), 1.0);
}

Still to_still(const cv::Mat& image) {
  Still still{.field = cv::Mat1b(image.size(), 255)};
  const double step = 1 / white_level(image);
  std::vector<cv::Mat> rgb;
  cv::split(image, rgb);
  if (rgb.size() == 1 || cv::norm(rgb[0], rgb[1]) + cv::norm(rgb[1], rgb[2]) == 0) {
    rgb[0].convertTo(still.planes.emplace_back(), CV_32F, step);
    return still;
  }
  for (const cv::Vec3d& mix : {cv::Vec3d(0.3, 0.55, 0.15), {0.3, -0.3, 0}, {0.17, 0.17, -0.34}}) {
    cv::Mat1f& plane = still.planes.emplace_back();
    cv::addWeighted(rgb[0], mix[0] * step, rgb[1], mix[1] * step, 0, plane, CV_32F);
    cv::addWeighted(plane, 1, rgb[2], mix[2] * step, 0, plane, CV_32F);
  }
  return still;
}

cv::Mat1f blurred(const cv::Mat1f& plane, double sd_px) {
  cv::Mat1f smooth;
  cv::GaussianBlur(plane, smooth, {}, sd_px);
  return smooth;
}

cv::Mat1f resized(const cv::Mat1f& plane, cv::Size size) {
  cv::Mat1f other;
  cv::resize(plane, other, size, 0, 0, size.width < plane.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  return other;
}

cv::Mat disc_of(double radius_px) {
  const int side = 2 * cvRound(radius_px) + 1;
  return cv::getStructuringElement(cv::MORPH_ELLIPSE, {side, side});
}

cv::Mat1f edge_strength(const Still& still) {
  cv::Mat1f strength(still.field.size(), 0.0F);
  cv::Mat1f slope;
  for (const cv::Mat1f& plane : still.planes) {
    const cv::Mat1f smooth = blurred(plane, 0.8);
    for (const int along_x : {0, 1}) {
      cv::Sobel(smooth, slope, CV_32F, along_x, 1 - along_x, 3, 1.0 / 8);
      cv::accumulateSquare(slope, strength);
    }
  }
  cv::sqrt(strength, strength);
  cv::Mat1b outside;
  cv::dilate(~still.field, outside, cv::Mat(), {-1, -1}, 3);
  return strength.setTo(0, outside);
}

std::vector<float> sample_of(const cv::Mat1f& plane, const cv::Mat1b& where, double about) {
  const int step = 1 + static_cast<int>(std::sqrt(plane.total() / about));
  std::vector<float> values;
  for (int y = 0; y < plane.rows; y += step) {
    for (int x = y / step % step; x < plane.cols; x += step) {
      if (where(y, x) != 0) values.push_back(plane(y, x));
    }
  }
  if (values.empty()) values.push_back(0);
  return values;
}

float quantile_of(const cv::Mat1f& plane, const cv::Mat1b& where, double share) {
  std::vector<float> values = sample_of(plane, where);
  return quantile(values, share);
}

float otsu_level(const cv::Mat1f& plane, const cv::Mat1b& where) {
  const std::vector<float> values = sample_of(plane, where);
  const auto [low, high] = std::ranges::minmax(values);
  cv::Mat levels;
  cv::normalize(values, levels, 0, 255, cv::NORM_MINMAX, CV_8U);
  return std::lerp(low, high, (cv::threshold(levels, levels, 0, 1, cv::THRESH_OTSU) + 0.5) / 255);
}

void flood(cv::Mat1i& labels, const cv::Mat1f& height, const cv::Mat1b& allowed) {
  using Shore = std::tuple<float, int, int, int>;  // Height, turn, x, y. Ties go to the earlier.
  std::priority_queue<Shore, std::vector<Shore>, std::greater<>> shores;
  const cv::Rect image({}, labels.size());
  int turn = 0;
  const auto for_each_open = [&](cv::Point at, const auto& visit) {
    for (const cv::Point step : {cv::Point(1, 0), {-1, 0}, {0, 1}, {0, -1}}) {
      const cv::Point next = at + step;
      if (image.contains(next) && labels(next) == 0 && allowed(next) != 0) visit(next);
    }
  };
  for (int y = 0; y < labels.rows; ++y) {
    for (int x = 0; x < labels.cols; ++x) {
      if (labels(y, x) == 0) continue;
      for_each_open({x, y}, [&](cv::Point) { shores.emplace(height(y, x), turn++, x, y); });
    }
  }
  while (!shores.empty()) {
    const cv::Point at(std::get<2>(shores.top()), std::get<3>(shores.top()));
    shores.pop();
    for_each_open(at, [&](cv::Point next) {
      labels(next) = labels(at);
      shores.emplace(height(next), turn++, next.x, next.y);
    });
  }
}

std::vector<Mask> masks_of(const cv::Mat1i& labels) {
  std::vector<Mask> masks;
  for (int y = 0; y < labels.rows; ++y) {
    for (int x = 0; x < labels.cols; ++x) {
      const int label = labels(y, x);
      if (label > std::ssize(masks)) masks.resize(label);
      if (label > 0) add_pixel(masks[label - 1], x, y);
    }
  }
  std::erase(masks, Mask());
  return masks;
}

Mask shifted(Mask mask, cv::Point by) {
  for (PixelRun& run : mask) run = {run.y + by.y, run.begin + by.x, run.end + by.x};
  return mask;
}

double mean_over(const cv::Mat1f& plane, const Mask& mask) {
  double sum = 0;
  for (const PixelRun& run : mask) {
    for (int x = run.begin; x < run.end; ++x) sum += plane(run.y, x);
  }
  return sum / area(mask);
}

void paint(cv::Mat1b& image, const Mask& mask, std::uint8_t value) {
  for (const PixelRun& run : mask)
    std::fill(image[run.y] + run.begin, image[run.y] + run.end, value);
}

double convex_share(const Mask& mask) {
  std::vector<cv::Point> ends;
  for (const PixelRun& run : mask)
    ends.insert(ends.end(), {{run.begin, run.y}, {run.end - 1, run.y}});
  std::vector<cv::Point> hull;
  cv::convexHull(ends, hull);
  int on_hull = 0;
  for (std::size_t i = 0; i < hull.size(); ++i) {
    const cv::Point side = hull[(i + 1) % hull.size()] - hull[i];
    on_hull += std::gcd(side.x, side.y);
  }
  // Pick's theorem gives the pixels in the hull.
  return area(mask) / (cv::contourArea(hull) + on_hull / 2.0 + 1);
}

}  // namespace fulmar
