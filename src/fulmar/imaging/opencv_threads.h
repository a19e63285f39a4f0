#pragma once

// Whole images are spread over the threads, so OpenCV's own steps are not. It also does without
// Intel's routines (IPP), which on every call ask the processor what it is. In a virtual machine
// that takes longer than the work on a crop. OpenCV keeps this choice for each thread.

#include <opencv2/core/utility.hpp>

namespace fulmar {

// Call it where a thread starts on images.
inline void prepare_thread_for_images() { cv::ipp::setUseIPP(false); }

// Call it before any such thread starts. It prepares the calling thread too.
inline void prepare_program_for_images() {
  cv::setNumThreads(0);
  prepare_thread_for_images();
}

}  // namespace fulmar
