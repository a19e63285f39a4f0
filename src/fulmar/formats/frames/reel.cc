#include "fulmar/formats/frames/reel.h"

#include <algorithm>
#include <array>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>
#include <optional>

#include "fulmar/core/module.h"

namespace fulmar {
namespace {

class TiffReel : public Reel {
 public:
  explicit TiffReel(Path file) : file_(std::move(file)) {}

  Length measure() override {
    const auto pages = static_cast<std::int64_t>(cv::imcount(file_, kFlags));
    return {pages, pages};
  }

  cv::Mat read(std::int64_t index) override {
    try {
      if (!pages_) pages_.emplace(file_, kFlags);
      cv::Mat page = pages_->at(static_cast<int>(index));
      pages_->releaseCache(static_cast<int>(index));
      return page;
    } catch (const cv::Exception&) {
      pages_.reset();
      return {};
    }
  }

 private:
  static constexpr int kFlags = cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH;

  Path file_;
  std::optional<cv::ImageCollection> pages_;
};

}  // namespace

bool is_video_file(const Path& file) {
  constexpr std::array kExtensions = {".mp4",  ".m4v", ".mov",  ".avi", ".mkv",
                                      ".webm", ".mpg", ".mpeg", ".mts", ".wmv"};
  return std::ranges::count(kExtensions, extension_of(file)) > 0;
}

bool is_tiff_file(const Path& file) { return extension_of(file).starts_with(".tif"); }

std::unique_ptr<Reel> open_reel(const Path& file) {
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);  // Failures are thrown.
  if (is_tiff_file(file)) return std::make_unique<TiffReel>(file);
  const auto open = reinterpret_cast<Reel* (*)(const char*)>(module_symbol("video", "open_video"));
  // An absolute path cannot be mistaken for an address or a protocol.
  return std::unique_ptr<Reel>(open(std::filesystem::absolute(file).c_str()));
}

}  // namespace fulmar
