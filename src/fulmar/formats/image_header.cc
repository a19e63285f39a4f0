#include "fulmar/formats/image_header.h"

#include <opencv2/core.hpp>
#include <optional>

#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

// Bytes past the end read as zero.
std::size_t number_at(std::string_view bytes, std::size_t at, int width, bool big_endian = true) {
  std::size_t number = 0;
  for (int index = 0; index < width; ++index) {
    const std::size_t place = at + (big_endian ? index : width - 1 - index);
    number = number << 8 | (place < bytes.size() ? static_cast<std::uint8_t>(bytes[place]) : 0);
  }
  return number;
}

// EXIF is a TIFF directory: a count, then entries of 12 bytes.
int exif_orientation(std::string_view tiff) {
  constexpr std::size_t kOrientationTag = 0x112;
  const bool big_endian = tiff.starts_with("MM");
  const std::size_t directory = number_at(tiff, 4, 4, big_endian);
  const std::size_t end = directory + 2 + 12 * number_at(tiff, directory, 2, big_endian);
  for (std::size_t entry = directory + 2; entry < end; entry += 12) {
    if (number_at(tiff, entry, 2, big_endian) != kOrientationTag) continue;
    const std::size_t orientation = number_at(tiff, entry + 8, 2, big_endian);
    if (orientation >= 1 && orientation <= 8) return static_cast<int>(orientation);
  }
  return 1;
}

// A JPEG is a chain of segments: FF, a marker, and a length that counts itself.
ImageHeader jpeg_header(std::string_view bytes) {
  constexpr std::string_view kExif("Exif\0\0", 6);
  ImageHeader header;
  for (std::size_t at = 2; at + 9 < bytes.size() && bytes[at] == '\xff';) {
    const std::size_t marker = number_at(bytes, at + 1, 1);
    const std::size_t length = number_at(bytes, at + 2, 2);
    const std::string_view body = bytes.substr(at + 4, length - 2);
    if (marker == 0xe1 && body.starts_with(kExif)) {
      header.orientation = exif_orientation(body.substr(kExif.size()));
    } else if (marker >= 0xc0 && marker <= 0xc2) {
      header.stored_size = cv::Size2l(number_at(body, 3, 2), number_at(body, 1, 2));
      break;
    }
    at += marker == 0xff ? 1 : 2 + length;
  }
  return header;
}

}  // namespace

cv::Size ImageHeader::upright_size() const {
  return orientation >= 5 ? cv::Size(stored_size.height, stored_size.width) : stored_size;
}

std::string_view web_image_extension(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return ".png";
  return bytes.starts_with("\xff\xd8") ? ".jpg" : "";
}

ImageHeader read_image_header(std::string_view bytes) {
  ImageHeader header;
  // A file without its closing mark may be cut short, which only the decoder can tell.
  bool closed = false;
  if (web_image_extension(bytes) == ".png") {
    header.stored_size = cv::Size2l(number_at(bytes, 16, 4), number_at(bytes, 20, 4));
    closed = bytes.ends_with("IEND\xae\x42\x60\x82");
  } else if (web_image_extension(bytes) == ".jpg") {
    header = jpeg_header(bytes);
    closed = bytes.ends_with("\xff\xd9");
  }
  if (!closed || header.stored_size.empty()) header.stored_size = decode_image(bytes).size();
  return header;
}

cv::Mat turn_upright(const cv::Mat& stored, int orientation) {
  cv::Mat turned = orientation >= 5 ? cv::Mat(stored.t()) : stored;
  // After that, 2 and 6 mirror left to right, 3 and 7 both ways, and 4 and 8 top to bottom.
  constexpr std::array<std::optional<int>, 4> kFlipCodes{std::nullopt, 1, -1, 0};
  const std::optional<int> code = kFlipCodes.at((orientation - 1) % 4);
  if (!code) return turned;
  cv::Mat flipped;
  cv::flip(turned, flipped, *code);
  return flipped;
}

}  // namespace fulmar
