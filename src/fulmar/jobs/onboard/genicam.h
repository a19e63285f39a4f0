#pragma once

// The seam between fulmar and the optional module that links Aravis.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace fulmar {

struct GenicamOptions {
  std::string name;
  double frames_per_s = 5;
  std::vector<std::string> features;  // NAME=VALUE, set in this order.
};

struct GenicamImage {
  int width_px = 0;
  int height_px = 0;
  int row_padding_bytes = 0;
  std::string_view format;  // As GenICam names it, such as BayerRG8.
  std::string_view bytes;   // Valid during the call only.
  double received = 0;      // Unix seconds, when its first packet came.
};

// Opens the camera and hands over its whole images until `goes_on` says no. Throws Error if the
// camera is not there, refuses a setting or falls silent.
extern "C" void fulmar_run_genicam(const GenicamOptions& options,
                                   const std::function<void(const GenicamImage&)>& on_image,
                                   const std::function<bool()>& goes_on);

}  // namespace fulmar
