#include "fulmar/formats/exports/frame_pixels.h"

#include "fulmar/core/text.h"
#include "fulmar/formats/annotations/source.h"
#include "fulmar/formats/annotations/stored_annotations.h"
#include "fulmar/formats/frames/frame_file.h"
#include "fulmar/formats/image_header.h"
#include "fulmar/store/crops.h"

namespace fulmar {

std::string FramePixels::extension_for(const Dataset& dataset, const FrameRecord& frame) {
  const auto start = dataset.value<std::string>(
      "SELECT substr(image, 1, 4) FROM frame_images WHERE frame_id = ?", frame.id);
  const bool keeps_name =
      is_image_file(frame.name) && (!start || web_image_extension(*start) != ".png");
  return keeps_name ? Path(frame.name).extension() : ".png";
}

std::string FramePixels::from_source(const SampleRecord& sample, const FrameRecord& frame) {
  if (is_annotated(sample.extra))
    throw Error("{} was missing when its labels were imported", frame.name);
  const Path source = sample.source;
  const Path folder = std::filesystem::is_regular_file(source) ? source.parent_path() : source;
  const std::size_t mark = frame.name.rfind('#');
  const auto page = parse_number(frame.name.substr(mark + 1));
  std::string bytes;
  cv::Mat pixels;
  if (mark != std::string::npos && page) {
    if (const Path file = folder / frame.name.substr(0, mark); !reel_ || file != reel_file_) {
      reel_ = open_reel(file);
      reel_file_ = file;
    }
    pixels = reel_->read(static_cast<std::int64_t>(*page));
    if (pixels.empty()) throw FileError(reel_file_, "frame {} cannot be read", *page);
    pixels = from_opencv_order(pixels);
  } else if (is_image_file(frame.name)) {
    bytes = read_file(folder / frame.name);
  } else {
    read_frame_file(folder / frame.name, pixels);
  }
  const cv::Size size = bytes.empty() ? pixels.size() : read_image_header(bytes).stored_size;
  if (size != cv::Size(*frame.width_px, *frame.height_px)) {
    throw FileError(folder / frame.name, "is no longer the frame that was processed");
  }
  return bytes.empty() ? encode_png(pixels) : bytes;
}

std::string FramePixels::file_of(const Dataset& dataset, const SampleRecord& sample,
                                 const FrameRecord& frame) {
  constexpr int kNamed = 10;
  auto stored =
      dataset.value<std::string>("SELECT image FROM frame_images WHERE frame_id = ?", frame.id);
  try {
    return stored ? std::move(*stored) : from_source(sample, frame);
  } catch (const Error& error) {
    run_.count("missing_images");
    if (run_.counted("missing_images") <= kNamed) run_.progress.warn(error.what());
    return "";
  }
}

}  // namespace fulmar
