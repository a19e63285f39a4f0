#include "fulmar/infer/images/feature_maps.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

constexpr int kTileSidePx = 1088;
constexpr int kTileMarginPx = 96;  // Seen for context, and taken from the neighbour's maps.
constexpr double kMostMapValues = 1 << 30;

// The parts of one side that each tile answers for.
std::vector<cv::Range> tile_spans(int side_px) {
  const double core_px = kTileSidePx - 2 * kTileMarginPx;
  const int count = std::max(1, cvCeil((side_px - 2 * kTileMarginPx) / core_px));
  std::vector<cv::Range> spans;
  spans.reserve(count);
  for (int tile = 0; tile < count; ++tile) {
    spans.emplace_back(padded_side(1.0 * side_px * tile / count),
                       padded_side(side_px * (tile + 1.0) / count));
  }
  return spans;
}

cv::Mat padded_window(const cv::Mat& rgb, cv::Rect window) {
  const cv::Rect inside = window & cv::Rect({}, rgb.size());
  if (inside == window) return rgb(window);
  cv::Mat padded(window.size(), CV_8UC3, cv::Scalar::all(kPaddingLevel));
  rgb(inside).copyTo(padded(inside - window.tl()));
  return padded;
}

void sew_in(FeatureMap& tile, cv::Rect window, cv::Rect core, FeatureMap& whole) {
  const int stride = window.width / tile.columns;
  const cv::Rect cells(core.tl() / stride, core.size() / stride);
  for (int channel = 0; channel < tile.channels; ++channel) {
    const cv::Mat from(tile.rows, tile.columns, CV_32F, &tile.at(channel, 0));
    const cv::Mat to(whole.rows, whole.columns, CV_32F, &whole.at(channel, 0));
    from(cells - window.tl() / stride).copyTo(to(cells));
  }
}

}  // namespace

const FeatureMap& checked_map(const FeatureMaps& maps, std::string_view name, int channels,
                              int stride_px, cv::Size input) {
  const auto found = maps.find(std::string(name));
  if (found == maps.end() || found->second.channels != channels ||
      cv::Size(found->second.columns, found->second.rows) != padded_size(input) / stride_px) {
    throw Error("its output \"{}\" is not what its metadata describes", name);
  }
  return found->second;
}

std::string member_output(const std::string& name, int member) {
  return member == 0 ? name : fmt::format("{}.{}", name, member);
}

cv::Mat to_rgb8(const cv::Mat& image) {
  cv::Mat bytes = image;
  if (image.depth() != CV_8U) {
    const double brightest = cv::norm(image, cv::NORM_INF);
    double full = 256;
    while (full <= brightest) full *= 4;
    image.convertTo(bytes, CV_8U, 255 / (full - 1));
  }
  if (bytes.channels() == 3) return bytes;
  cv::Mat rgb;
  cv::cvtColor(bytes, rgb, cv::COLOR_GRAY2RGB);
  return rgb;
}

cv::Mat rescaled(const cv::Mat& image, double scale) {
  const cv::Size size(std::max(1, cvRound(image.cols * scale)),
                      std::max(1, cvRound(image.rows * scale)));
  if (size == image.size()) return image;
  cv::Mat scaled;
  cv::resize(image, scaled, size, 0, 0, scale < 0.8 ? cv::INTER_AREA : cv::INTER_LINEAR);
  return scaled;
}

int padded_side(double side_px) { return kSideMultiplePx * cvCeil(side_px / kSideMultiplePx); }

void to_planes(const cv::Mat& rgb, std::span<float> planes) {
  std::array<cv::Mat, 3> channels;
  cv::split(rgb, channels.data());
  for (std::size_t channel = 0; channel < 3; ++channel) {
    cv::Mat plane(rgb.size(), CV_32F, &planes[channel * rgb.total()]);
    channels[channel].convertTo(plane, CV_32F, 1.0 / 255);
  }
}

FeatureMaps run_in_tiles(const cv::Mat& rgb,
                         const std::function<FeatureMaps(const cv::Mat&)>& network) {
  const cv::Rect all({}, padded_size(rgb.size()));
  FeatureMaps whole;
  double values = 0;
  for (const cv::Range& rows : tile_spans(all.height)) {
    for (const cv::Range& columns : tile_spans(all.width)) {
      const cv::Rect core(columns.start, rows.start, columns.size(), rows.size());
      const cv::Point margin(kTileMarginPx, kTileMarginPx);
      const cv::Rect window = cv::Rect(core.tl() - margin, core.br() + margin) & all;
      FeatureMaps maps = network(padded_window(rgb, window));
      if (core == all) return maps;
      for (auto& [name, tile] : maps) {
        if (!whole.contains(name)) {
          const cv::Size size = all.size() / (window.width / tile.columns);
          values += 1.0 * tile.channels * size.width * size.height;
          if (values > kMostMapValues) {
            throw Error("at {} x {} px the image is too large for it; cut it up, or lower --scale",
                        rgb.cols, rgb.rows);
          }
          whole[name] = {tile.channels, size.height, size.width,
                         std::vector<float>(std::int64_t{tile.channels} * size.area())};
        }
        sew_in(tile, window, core, whole[name]);
      }
    }
  }
  return whole;
}

}  // namespace fulmar
