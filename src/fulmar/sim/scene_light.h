#pragma once

#include <array>
#include <opencv2/core/mat.hpp>
#include <string_view>

namespace fulmar {

// What the camera sees of clear water.
struct SceneLight {
  cv::Mat level;                       // CV_32F, in grey levels. Above 255 the sensor saturates.
  std::array<float, 3> tint{1, 1, 1};  // Red, green and blue as shares of `level`.
};

// Below this level a pixel shows the housing, and no water.
constexpr float kUnlitLevel = 20;

// "even": one level. "uneven": a gradient and a vignette, a factor of two in all. "rig": a SilCam
// on a vehicle: yellowish, a round aperture with black corners, and a saturated strip of lamps down
// each side. Throws UsageError for another name.
[[nodiscard]] SceneLight scene_light(std::string_view lighting, cv::Size size);

}  // namespace fulmar
