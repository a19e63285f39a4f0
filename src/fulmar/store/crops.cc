#include "fulmar/store/crops.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

// The JPEG decoder fills in what is missing with grey and reports success. Coded data never holds
// a marker, so a whole file has its end marker after the start of its last scan.
bool is_cut_jpeg(std::string_view bytes) {
  return bytes.starts_with("\xff\xd8") &&
         bytes.find("\xff\xd9", bytes.rfind(std::string_view("\xff\xda\x00", 3))) ==
             std::string_view::npos;
}

// A frame's objects are read one after another, so the last frame is kept decoded.
cv::Mat cut_from_frame(const Dataset& dataset, RowId object_id, cv::Point origin) {
  thread_local std::pair<std::string, cv::Mat> last;
  Query query(dataset,
              "SELECT box_x_px + box_width_px, box_y_px + box_height_px, image "
              "FROM objects JOIN frame_images USING (frame_id) WHERE id = ?",
              object_id);
  if (!query.next()) throw FileError(dataset.file(), "the frame of a crop has no image");
  const cv::Point end{cvCeil(query.get<double>()), cvCeil(query.get<double>())};
  if (auto bytes = query.get<std::string>(); bytes != last.first)
    last = {bytes, decode_image(bytes)};
  return last.second(cv::Rect(origin, end) & cv::Rect({}, last.second.size())).clone();
}

}  // namespace

std::string encode_png(const cv::Mat& pixels) {
  cv::Mat ordered;
  if (pixels.channels() == 3) cv::cvtColor(pixels, ordered, cv::COLOR_RGB2BGR);
  std::vector<std::uint8_t> bytes;
  cv::imencode(".png", ordered.empty() ? pixels : ordered, bytes);
  return {bytes.begin(), bytes.end()};
}

cv::Mat from_opencv_order(const cv::Mat& decoded) {
  if (decoded.depth() != CV_8U && decoded.depth() != CV_16U) {
    throw Error("its pixels are not unsigned 8-bit or 16-bit numbers");
  }
  if (decoded.channels() == 1) return decoded;
  cv::Mat rgb;
  cv::cvtColor(decoded, rgb, cv::COLOR_BGR2RGB);
  return rgb;
}

cv::Mat decode_image(std::string_view bytes) {
  if (bytes.empty()) throw Error("the file is empty");
  if (is_cut_jpeg(bytes)) throw Error("the JPEG is cut short");
  cv::Mat decoded;
  try {
    decoded =
        cv::imdecode(cv::_InputArray(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                     static_cast<int>(bytes.size())),
                     cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH | cv::IMREAD_IGNORE_ORIENTATION);
  } catch (const cv::Exception& error) {
    if (error.func == "validateInputImageSize") throw Error("it has more pixels than can be read");
    throw Error("the image cannot be decoded: {}", error.err);
  }
  if (decoded.empty()) throw Error("it is not an image, or it is damaged or cut short");
  return from_opencv_order(decoded);
}

void save_crop(Dataset& dataset, RowId object_id, const Crop& crop, std::string_view image) {
  dataset.execute("REPLACE INTO crops VALUES (?, ?, ?, ?, ?, ?, ?, ?)", object_id, crop.origin.x,
                  crop.origin.y, crop.background[0], crop.background[1], crop.background[2],
                  crop.dark_field, Blob{image});
}

void save_crop_in_frame(Dataset& dataset, RowId object_id) {
  dataset.execute(
      "REPLACE INTO crops SELECT id, CAST(box_x_px AS INTEGER), CAST(box_y_px AS INTEGER), 0, 0, "
      "0, "
      "0, x'' FROM objects JOIN frame_images USING (frame_id) WHERE id = ?",
      object_id);
}

std::optional<Crop> read_crop(const Dataset& dataset, RowId object_id) {
  Query query(dataset,
              "SELECT x_px, y_px, background_red, background_green, background_blue, dark_field, "
              "image FROM crops WHERE object_id = ?",
              object_id);
  if (!query.next()) return std::nullopt;
  Crop crop;
  query.read(crop.origin.x, crop.origin.y, crop.background[0], crop.background[1],
             crop.background[2], crop.dark_field);
  const auto image = query.get<std::string>();
  crop.pixels =
      image.empty() ? cut_from_frame(dataset, object_id, crop.origin) : decode_image(image);
  return crop;
}

}  // namespace fulmar
