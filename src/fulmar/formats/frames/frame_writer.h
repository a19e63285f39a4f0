#pragma once

#include <opencv2/core/mat.hpp>

#include "fulmar/core/files.h"
#include "fulmar/core/time.h"

namespace fulmar {

// As a SilCam names its frames: D20200423T092332.048269, and the same with an extension.
[[nodiscard]] std::string stamped_name(UnixTime time);
[[nodiscard]] std::string stamped_name(UnixTime time, std::string_view extension);

// Grey or RGB pixels, in the format that the extension names. A SilCam array has 8 bits. Throws
// FileError.
void write_frame_file(const Path& file, const cv::Mat& image);

}  // namespace fulmar
