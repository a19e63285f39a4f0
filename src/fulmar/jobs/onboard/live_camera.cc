#include "fulmar/jobs/onboard/live_camera.h"

#include <map>
#include <opencv2/imgproc.hpp>
#include <utility>

#include "fulmar/core/error.h"
#include "fulmar/core/module.h"
#include "fulmar/formats/frames/frame_writer.h"
#include "fulmar/jobs/onboard/imc_link.h"

namespace fulmar {
namespace {

constexpr std::size_t kMaxUncollectedBytes = 128 << 20;

struct PixelFormat {
  int type = CV_8UC1;
  std::optional<cv::ColorConversionCodes> to_rgb;
  double gain = 1;  // Up to the full 16 bits.
};

const std::map<std::string_view, PixelFormat> kFormats = {
    {"Mono8", {}},
    {"Mono10", {CV_16UC1, {}, 64}},
    {"Mono12", {CV_16UC1, {}, 16}},
    {"Mono16", {CV_16UC1}},
    {"RGB8", {CV_8UC3}},
    {"RGB8Packed", {CV_8UC3}},
    {"BGR8", {CV_8UC3, cv::COLOR_BGR2RGB}},
    {"BGR8Packed", {CV_8UC3, cv::COLOR_BGR2RGB}},
    {"BayerRG8", {CV_8UC1, cv::COLOR_BayerRGGB2RGB}},
    {"BayerGR8", {CV_8UC1, cv::COLOR_BayerGRBG2RGB}},
    {"BayerBG8", {CV_8UC1, cv::COLOR_BayerBGGR2RGB}},
    {"BayerGB8", {CV_8UC1, cv::COLOR_BayerGBRG2RGB}}};

cv::Mat to_pixels(const GenicamImage& image) {
  const auto known = kFormats.find(image.format);
  if (known == kFormats.end()) {
    throw Error(
        "its pixel format {} is not read; add \"PixelFormat=Mono8\" or BayerRG8 or RGB8 to "
        "`camera-feature`",
        image.format);
  }
  const auto& [type, to_rgb, gain] = known->second;
  const std::size_t row_bytes = image.width_px * CV_ELEM_SIZE(type) + image.row_padding_bytes;
  if (image.bytes.size() < row_bytes * image.height_px) throw Error("it sent a frame cut short");
  const cv::Mat view(image.height_px, image.width_px, type, const_cast<char*>(image.bytes.data()),
                     row_bytes);
  cv::Mat pixels;
  to_rgb ? cv::cvtColor(view, pixels, *to_rgb) : view.convertTo(pixels, type, gain);
  return pixels;
}

}  // namespace

LiveCamera::LiveCamera(GenicamOptions options, Path folder) : folder_(std::move(folder)) {
  if (!std::filesystem::exists(program_folder() / "libfulmar-genicam.so")) {
    throw Error("this build reads no cameras; install Aravis (libaravis-dev) and build again");
  }
  const auto run = reinterpret_cast<decltype(&fulmar_run_genicam)>(
      module_symbol("genicam", "fulmar_run_genicam"));
  std::filesystem::create_directories(folder_);
  thread_ = std::jthread([this, run, options = std::move(options)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        run(options, std::bind_front(&LiveCamera::take, this),
            [&] { return !stop.stop_requested(); });
      } catch (const std::exception& error) {
        std::unique_lock lock(mutex_);
        failure_ = fmt::format("camera {}: {}", options.name, error.what());
        std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(2),
                                               [] { return false; });
      }
    }
  });
}

void LiveCamera::take(const GenicamImage& image) {
  const cv::Mat pixels = to_pixels(image);
  // The arrays need no encoding, but hold only 8 bits.
  const char* extension = pixels.depth() != CV_8U  ? "tiff"
                          : pixels.channels() == 1 ? "msilc"
                                                   : "silc";
  ArrivedFrame frame{.file = folder_ / stamped_name(image.received, extension),
                     .pixels = pixels,
                     .time = image.received,
                     .arrival_s = uptime_s()};
  const std::scoped_lock lock(mutex_);
  failure_.clear();
  if (frames_.size() * image.bytes.size() < kMaxUncollectedBytes)
    frames_.push_back(std::move(frame));
}

std::vector<ArrivedFrame> LiveCamera::poll() {
  const std::scoped_lock lock(mutex_);
  if (frames_.empty() && !failure_.empty()) throw Error("{}", failure_);
  return std::exchange(frames_, {});
}

}  // namespace fulmar
