#include "fulmar/formats/frames/frame_writer.h"

#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "fulmar/core/error.h"

namespace fulmar {
namespace {

// A .silc file is NumPy's format: a header padded to 128 bytes, then the pixels.
void write_silc(const Path& file, const cv::Mat& image) {
  using namespace std::string_view_literals;
  std::ofstream stream(file, std::ios::binary);
  stream << "\x93NUMPY\x01\x00\x76\x00"sv
         << fmt::format(
                "{:<117}\n",
                fmt::format("{{'descr': '|u1', 'fortran_order': False, 'shape': ({}, {}, {}), }}",
                            image.rows, image.cols, image.channels()));
  stream.write(image.ptr<char>(), image.total() * image.elemSize());
  if (!stream.flush()) throw FileError(file, "cannot be written; is the disk full?");
}

}  // namespace

std::string stamped_name(UnixTime time) {
  std::string stamp = format_time(time);
  std::erase_if(stamp, [](char letter) { return letter == '-' || letter == ':' || letter == 'Z'; });
  if (stamp.find('.') == std::string::npos) stamp += '.';
  return fmt::format("D{:0<22}", stamp);
}

std::string stamped_name(UnixTime time, std::string_view extension) {
  return fmt::format("{}.{}", stamped_name(time), extension);
}

void write_frame_file(const Path& file, const cv::Mat& image) {
  if (extension_of(file).ends_with("silc")) return write_silc(file, image);
  cv::Mat blue_first;
  if (image.channels() == 3) cv::cvtColor(image, blue_first, cv::COLOR_RGB2BGR);
  std::vector<uchar> bytes;
  cv::imencode(extension_of(file), blue_first.empty() ? image : blue_first, bytes);
  write_file(file, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace fulmar
