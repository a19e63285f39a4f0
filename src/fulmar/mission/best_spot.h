#pragma once

#include <optional>

#include "fulmar/planning/pilot.h"

namespace fulmar {

// What the greedy strategy goes back to: the place and depth, over the ground, of the richest
// quarter of a minute so far. A richer one found on the way, or while circling, replaces it.
class BestSpot {
 public:
  void add(const LocalPose& pose, double organisms, double volume_l) {
    if (volume_l_ == 0) start_ = pose;
    organisms_ += organisms;
    volume_l_ += volume_l;
    if (pose.time - start_.time < 15) return;
    if (organisms_ / volume_l_ > best_per_l_) {
      best_per_l_ = organisms_ / volume_l_;
      best_ = LocalPose{pose.time, (start_.position + pose.position) * 0.5,
                        (start_.depth_m + pose.depth_m) / 2};
    }
    organisms_ = volume_l_ = 0;
  }

  [[nodiscard]] const std::optional<LocalPose>& best() const { return best_; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(start_, organisms_, volume_l_, best_, best_per_l_);
  }

 private:
  LocalPose start_;
  double organisms_ = 0;
  double volume_l_ = 0;
  std::optional<LocalPose> best_;
  double best_per_l_ = 0;
};

}  // namespace fulmar
