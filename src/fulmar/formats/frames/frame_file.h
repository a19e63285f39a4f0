#pragma once

#include <opencv2/core/mat.hpp>

#include "fulmar/core/files.h"

namespace fulmar {

inline constexpr std::int64_t kMostFramePixels = 400'000'000;

// By extension: a SilCam array (.silc, .msilc, .bsilc, .silc_mono, .npy) or an image.
[[nodiscard]] bool is_frame_file(const Path& file);

// Reads one frame, grey or RGB in 8 or 16 bits, into `frame`, whose memory is reused if it fits.
// Throws FileError with the cause.
void read_frame_file(const Path& file, cv::Mat& frame);

}  // namespace fulmar
