#include "fulmar/store/pictures.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "fulmar/store/crops.h"

namespace fulmar {

std::string encode_jpeg(const cv::Mat& picture, int quality) {
  std::vector<std::uint8_t> bytes;
  // Swapping red and blue is the same both ways.
  cv::imencode(".jpg", from_opencv_order(picture), bytes,
               {cv::IMWRITE_JPEG_QUALITY, quality, cv::IMWRITE_JPEG_OPTIMIZE, 1});
  return {bytes.begin(), bytes.end()};
}

cv::Mat shrunk_to(cv::Mat picture, double longest_side_px) {
  if (const double scale = longest_side_px / std::max(picture.cols, picture.rows); scale < 1) {
    cv::resize(picture, picture, {cvCeil(picture.cols * scale), cvCeil(picture.rows * scale)}, 0, 0,
               cv::INTER_AREA);
  }
  return picture;
}

}  // namespace fulmar
