#include "fulmar/mission/observer.h"

#include <algorithm>

namespace fulmar {
namespace {

constexpr double kTrackS = 600;
constexpr double kClosestPosesS = 0.5;
constexpr double kLongestGapS = 30;   // Between two poses that a reading is placed between.
constexpr double kFurthestPoseS = 5;  // From a lone pose that it is placed at.

}  // namespace

Observer::Observer(const LocalFrame& frame, std::vector<std::string> classes,
                   const MapOptions& options, double max_depth_m)
    : frame_(frame),
      currents_({.max_depth_m = std::max(max_depth_m, 30.0) * 1.5}),
      map_(Quantity::kCounts, std::move(classes), frame.origin(), options),
      counts_(map_.channels().size()) {}

void Observer::add(const Navigation& navigation) {
  LocalPose pose{navigation.time, frame_.to_local(navigation.position), navigation.depth_m,
                 navigation.heading_rad, navigation.altitude_m};
  if (!std::isfinite(pose.time + length(pose.position) + pose.depth_m + pose.heading_rad)) return;
  if (!track_.empty() && pose.time < track_.back().time) return;
  if (pose.altitude_m && !(*pose.altitude_m >= 0 && std::isfinite(*pose.altitude_m))) {
    pose.altitude_m.reset();
  }
  if (track_.size() > 1 && track_.back().time - track_[track_.size() - 2].time < kClosestPosesS) {
    track_.pop_back();
  }
  track_.push_back(pose);
  while (track_.front().time < pose.time - kTrackS) track_.pop_front();
  if (navigation.satellite_fix) currents_.add(SurfaceFix{pose.time, pose.position});
}

void Observer::add(const DvlVelocities& velocities) {
  const auto pose = pose_at(velocities.time);
  if (!pose) return;
  currents_.add(DvlReading{velocities.time, pose->position, pose->depth_m, velocities.over_ground,
                           velocities.through_water});
}

void Observer::add(const FrameCounts& frame) {
  if (const auto pose = pose_at(frame.time)) add(frame, *pose);
}

void Observer::add(const FrameCounts& frame, const LocalPose& pose) {
  const auto is_amount = [](double value) { return value >= 0 && value < 1e15; };
  if (frame.counts.size() != counts_.size() || !is_amount(frame.volume_l) ||
      !is_amount(frame.weight) || frame.volume_l * frame.weight == 0 ||
      !std::ranges::all_of(frame.counts, is_amount)) {
    return;
  }
  map_.add({frame.time, pose.position, pose.depth_m, frame.volume_l, frame.counts, frame.weight,
            frame.at_least},
           currents_);
  for (std::size_t index = 0; index < counts_.size(); ++index) {
    counts_[index] += frame.weight * frame.counts[index];
  }
  volume_l_ += frame.weight * frame.volume_l;
}

void Observer::update(UnixTime time, std::span<const int> classes) {
  map_.drift_to(time, currents_);
  for (const int index : classes) map_.fit(index);
}

double Observer::volume_l_per_s() const {
  double volume_l = 0;
  double seconds = 1;
  for (const WaterCell& cell : map_.cells().all()) {
    volume_l += cell.volume_l;
    seconds += cell.seconds;
  }
  return volume_l / seconds;
}

std::optional<LocalPose> Observer::latest_pose() const {
  return track_.empty() ? std::nullopt : std::optional(track_.back());
}

std::optional<LocalPose> Observer::pose_at(UnixTime time) const {
  const auto after = std::ranges::lower_bound(track_, time, {}, &LocalPose::time);
  const LocalPose* next = after == track_.end() ? nullptr : &*after;
  const LocalPose* previous = after == track_.begin() ? nullptr : &*(after - 1);
  if (next != nullptr && previous != nullptr && next->time - previous->time <= kLongestGapS) {
    const double share = (time - previous->time) / (next->time - previous->time);
    return LocalPose{time, previous->position + (next->position - previous->position) * share,
                     std::lerp(previous->depth_m, next->depth_m, share), next->heading_rad};
  }
  for (const LocalPose* pose : {next, previous}) {
    if (pose != nullptr && std::abs(pose->time - time) <= kFurthestPoseS) return *pose;
  }
  return std::nullopt;
}

}  // namespace fulmar
