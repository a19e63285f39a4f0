#pragma once

#include <deque>
#include <map>
#include <string>

#include "fulmar/planning/limits.h"
#include "fulmar/sim/simulated_vehicle.h"

namespace fulmar {

// Holds the vehicle's true motion against the limits. It shares no geometry with the planner.
class Referee {
 public:
  Referee(const Limits& limits, const LocalFrame& frame, LocalPoint launch_point);

  // Once a second.
  void watch(const VehicleTruth& vehicle, double seabed_m);
  void finish(const VehicleTruth& vehicle);

  // By limit: how many times it began to be broken.
  [[nodiscard]] const std::map<std::string, int>& violations() const { return violations_; }

 private:
  void judge(const char* limit, bool broken);

  Limits limits_;
  LocalPoint home_;
  std::vector<std::vector<LocalPoint>> polygons_;  // The area, then the keep-out zones.
  std::map<std::string, int> violations_;
  std::vector<std::string_view> being_broken_;
  std::deque<std::pair<double, double>> turning_;  // Distance, and the heading without its jumps.
  double seconds_ = 0;
  double submerged_s_ = 0;
  double shallowest_m_ = 0;  // Since it was last below the least depth.
};

}  // namespace fulmar
