#pragma once

#include <deque>

#include "fulmar/mapping/drifting_map.h"
#include "fulmar/mission/messages.h"
#include "fulmar/planning/pilot.h"

namespace fulmar {

// What is known of the water. It places each reading by the navigation, and passes it to the
// current estimator or to the map. The mission loop has one; so has a dataset that is replayed.
class Observer {
 public:
  Observer(const LocalFrame& frame, std::vector<std::string> classes, const MapOptions& options,
           double max_depth_m);

  // Each drops what is not finite or cannot be placed.
  void add(const Navigation& navigation);
  void add(const DvlVelocities& velocities);
  void add(const FrameCounts& frame);
  // The same for what has its own place.
  void add(const FrameCounts& frame, const LocalPose& pose);
  void add(const DvlReading& reading) { currents_.add(reading); }
  void add(const SurfaceFix& fix) { currents_.add(fix); }

  // Lets the map drift to `time`, and fits those classes.
  void update(UnixTime time, std::span<const int> classes);

  [[nodiscard]] const LocalFrame& frame() const { return frame_; }
  [[nodiscard]] const CurrentEstimator& currents() const { return currents_; }
  [[nodiscard]] const DriftingMap& map() const { return map_; }
  [[nodiscard]] DriftingMap& map() { return map_; }
  [[nodiscard]] const std::vector<double>& counts() const { return counts_; }
  [[nodiscard]] double volume_l() const { return volume_l_; }

  [[nodiscard]] double volume_l_per_s() const;  // While the camera ran.

  [[nodiscard]] std::optional<LocalPose> latest_pose() const;
  [[nodiscard]] std::optional<LocalPose> pose_at(UnixTime time) const;

  template <class Archive>
  void save(Archive& archive) const {
    archive(currents_.save(), map_, track_, counts_, volume_l_);
  }
  template <class Archive>
  void load(Archive& archive) {
    std::vector<double> currents;
    archive(currents, map_, track_, counts_, volume_l_);
    currents_.restore(currents);
  }

 private:
  LocalFrame frame_;
  CurrentEstimator currents_;
  DriftingMap map_;
  std::deque<LocalPose> track_;  // The last ten minutes.
  std::vector<double> counts_;
  double volume_l_ = 0;
};

}  // namespace fulmar
