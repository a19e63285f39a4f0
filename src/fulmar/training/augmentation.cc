#include "fulmar/training/augmentation.h"

#include <algorithm>

namespace fulmar {

SizeFeatures draw_varied(Subject subject, const CropFormat& format, std::span<float> planes,
                         Random& random, const Augmentation& augmentation) {
  const auto up_to = [&](double most) { return random.uniform(-most, most); };
  const auto flip = [&] { return random.chance(0.5) ? -1.0 : 1.0; };
  Pose& pose = subject.pose;
  double spin_rad = 0;
  if (format.aligned) {
    const double roundness = std::min(1.0, pose.width_px / pose.length_px);
    pose.angle_rad += up_to(augmentation.turn_rad * std::sqrt(roundness) +
                            std::numbers::pi / 2 * std::pow(roundness, 6));
  } else {
    spin_rad = up_to(std::numbers::pi);
  }
  const double zoom = up_to(augmentation.zoom);
  pose.length_px *= std::exp(zoom + up_to(augmentation.aspect));
  pose.width_px *= std::exp(zoom + up_to(augmentation.aspect));
  subject.contrast_per_level *= std::exp(up_to(augmentation.contrast));

  const cv::Matx22d spin{std::cos(spin_rad), -std::sin(spin_rad), std::sin(spin_rad),
                         std::cos(spin_rad)};
  const cv::Matx23d warp{flip(),
                         up_to(augmentation.shear),
                         up_to(augmentation.shift * format.width_px),
                         up_to(augmentation.shear),
                         flip(),
                         up_to(augmentation.shift * format.height_px)};
  draw_subject(subject, format, planes, spin * warp);
  return size_features(subject);
}

}  // namespace fulmar
