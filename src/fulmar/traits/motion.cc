#include "fulmar/traits/motion.h"

#include <algorithm>

#include "fulmar/core/angles.h"

namespace fulmar {
namespace {

// The image's right and down, in the vehicle's forward, starboard and down.
std::pair<cv::Point3d, cv::Point3d> image_axes(std::string_view facing) {
  if (facing == "aft") return {{0, -1, 0}, {0, 0, 1}};
  if (facing == "starboard") return {{-1, 0, 0}, {0, 0, 1}};
  if (facing == "port") return {{1, 0, 0}, {0, 0, 1}};
  if (facing == "down") return {{0, 1, 0}, {-1, 0, 0}};
  if (facing == "up") return {{0, -1, 0}, {-1, 0, 0}};
  return {{0, 1, 0}, {0, 0, 1}};
}

}  // namespace

std::optional<cv::Point2d> flow_among(std::span<const cv::Point2d> velocities) {
  if (velocities.size() < 3) return std::nullopt;
  std::vector<cv::Point2d> sorted(velocities.begin(), velocities.end());
  cv::Point2d flow;
  for (const auto axis : {&cv::Point2d::x, &cv::Point2d::y}) {
    std::ranges::sort(sorted, {}, axis);
    flow.*axis = (sorted[sorted.size() / 2].*axis + sorted[(sorted.size() - 1) / 2].*axis) / 2;
  }
  return flow;
}

std::optional<cv::Point2d> up_in_image(const CameraAttitude& attitude) {
  const double pitch = attitude.pitch_deg * kDegree;
  const double roll = attitude.roll_deg * kDegree;
  const cv::Point3d up(std::sin(pitch), -std::sin(roll) * std::cos(pitch),
                       -std::cos(roll) * std::cos(pitch));
  const auto [right, down] = image_axes(attitude.facing);
  const cv::Point2d seen(up.dot(right), up.dot(down));
  const double length = cv::norm(seen);
  if (length < 0.5) return std::nullopt;
  const double cos = std::cos(attitude.camera_roll_deg * kDegree);
  const double sin = std::sin(attitude.camera_roll_deg * kDegree);
  return cv::Point2d(seen.x * cos + seen.y * sin, seen.y * cos - seen.x * sin) / length;
}

double angle_between_deg(cv::Point2d one, cv::Point2d other) {
  return std::abs(std::atan2(one.cross(other), one.dot(other))) / kDegree;
}

}  // namespace fulmar
