#include "fulmar/formats/frames/frame_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <opencv2/imgproc.hpp>
#include <regex>

#include "fulmar/core/error.h"
#include "fulmar/store/crops.h"

namespace fulmar {
namespace {

constexpr std::array kArrayExtensions = {".silc", ".msilc", ".bsilc", ".silc_mono", ".npy"};
constexpr std::array kImageExtensions = {".png", ".tif",  ".tiff", ".bmp",
                                         ".jpg", ".jpeg", ".pgm",  ".ppm"};

std::string read_bytes(std::istream& stream, std::size_t count) {
  std::string bytes(count, '\0');
  if (!stream.read(bytes.data(), std::ssize(bytes))) throw Error("it is cut short in its header");
  return bytes;
}

// NPY: a magic word, a version, the header's length, and a Python dictionary.
std::string read_array_header(std::istream& stream) {
  if (stream.peek() == EOF) throw Error("the file is empty");
  const std::string start = read_bytes(stream, 8);
  if (!start.starts_with("\x93NUMPY")) throw Error("it is not a NumPy array");
  std::size_t length = 0;
  for (int shift = 0; const unsigned char byte : read_bytes(stream, start[6] == 1 ? 2 : 4)) {
    length |= std::size_t{byte} << std::exchange(shift, shift + 8);
  }
  if (length > 2048) throw Error("its header is too long for an image");
  return read_bytes(stream, length);
}

std::int64_t checked_pixels(int rows, int columns) {
  const std::int64_t pixels = std::int64_t{rows} * columns;
  if (pixels > 0 && pixels <= kMostFramePixels) return pixels;
  throw Error("it has {} x {} pixels, and a frame has 1 to {}", columns, rows, kMostFramePixels);
}

void read_array(const Path& file, cv::Mat& frame) {
  static const std::regex element(R"('descr': *'[|<=]u([12])')");
  static const std::regex shape(R"('shape': *\((\d{1,6})L?, *(\d{1,6})L?(?:, *([13])L?)?,? *\))");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw Error("cannot be read: {}", std::strerror(errno));
  const std::string header = read_array_header(stream);
  std::smatch match;
  if (!std::regex_search(header, match, element)) {
    throw Error("its pixels are not unsigned 8-bit or 16-bit numbers");
  }
  const int depth = match[1] == "1" ? CV_8U : CV_16U;
  if (!std::regex_search(header, match, shape)) {
    throw Error("its shape is not rows x columns, with one or three channels");
  }
  const int rows = std::stoi(match[1]);
  const int columns = std::stoi(match[2]);
  const int channels = match[3] == "3" ? 3 : 1;
  const std::int64_t pixels = checked_pixels(rows, columns);
  const std::int64_t wanted = pixels * channels * CV_ELEM_SIZE1(depth);
  const auto present = static_cast<std::int64_t>(std::filesystem::file_size(file)) - stream.tellg();
  if (present < wanted) throw Error("it is cut short: {} of {} bytes of pixels", present, wanted);
  frame.create(rows, columns, CV_MAKETYPE(depth, channels));
  if (!stream.read(frame.ptr<char>(), wanted)) throw Error("its pixels cannot be read");
  if (header.find("'fortran_order': True") != std::string::npos) {
    std::vector<cv::Mat> planes;
    planes.reserve(channels);
    for (int channel = 0; channel < channels; ++channel) {
      planes.emplace_back(
          cv::Mat(columns, rows, depth, frame.data + wanted / channels * channel).t());
    }
    cv::merge(planes, frame);
  }
}

}  // namespace

bool is_frame_file(const Path& file) {
  const std::string extension = extension_of(file);
  return std::ranges::count(kArrayExtensions, extension) +
             std::ranges::count(kImageExtensions, extension) >
         0;
}

void read_frame_file(const Path& file, cv::Mat& frame) {
  const std::string extension = extension_of(file);
  try {
    if (std::ranges::count(kArrayExtensions, extension) == 0) {
      const cv::Mat decoded = decode_image(read_file(file));
      checked_pixels(decoded.rows, decoded.cols);
      frame = decoded;
    } else if (extension != ".bsilc") {
      read_array(file, frame);
    } else {
      cv::Mat mosaic;
      read_array(file, mosaic);
      if (mosaic.channels() != 1) throw Error("a Bayer frame has one channel, and this has three");
      cv::cvtColor(mosaic, frame, cv::COLOR_BayerRGGB2RGB);
    }
  } catch (const FileError&) {
    throw;
  } catch (const Error& error) {
    throw FileError(file, "{}", error.what());
  }
}

}  // namespace fulmar
