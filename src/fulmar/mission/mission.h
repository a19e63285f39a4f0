#pragma once

#include <functional>

#include "fulmar/mapping/hotspots.h"
#include "fulmar/mission/best_spot.h"
#include "fulmar/mission/mission_options.h"
#include "fulmar/mission/observer.h"
#include "fulmar/planning/way_home.h"

namespace fulmar {

// What MissionLoop hides. See mission_loop.h for what the public methods do.
class Mission {
 public:
  explicit Mission(MissionOptions options);

  void add(const Reading& reading);
  void obey(const SetWeights& command);
  void obey(const SetExplore& command);
  void obey(const SetArea& command);
  void obey(const GoTo& command);
  void obey(const ReturnHome& command);
  [[nodiscard]] std::optional<SteeringReference> steer(UnixTime time);
  [[nodiscard]] MissionStatus status() const;
  [[nodiscard]] std::string save() const;
  [[nodiscard]] Mission restored(std::string_view saved) const;

  [[nodiscard]] Observer& observer() { return observer_; }
  void consult(std::function<std::vector<Hotspot>()> oracle) { oracle_ = std::move(oracle); }

 private:
  // All that changes and is not the observer's.
  struct Course {
    MissionPhase phase = MissionPhase::kWaiting;
    UnixTime start = 0;
    LocalPoint home;
    std::vector<double> weights;
    LocalPolygon work_polygon;      // Empty: the whole area.
    std::optional<double> explore;  // The operator's, once given.
    std::optional<Leg> errand;      // The operator's "go to".
    bool recalled = false;          // By the operator.
    std::string return_reason;      // The limits', which no command calls off.
    std::string problem;
    Leg leg;
    bool passing = false;  // The leg is a pass through a hotspot.
    UnixTime next_replan = 0;
    UnixTime next_reckoning = 0;
    UnixTime next_full_search = 0;
    UnixTime mapped_at = 0;
    double seconds_left = 0;
    double seconds_to_home = 0;
    std::vector<LocalPoint> lanes;  // What is left of the lawnmower's present pass.
    int lawnmower_passes = 0;
    std::vector<Hotspot> hotspots;
    BestSpot best_spot;
    EnergyGauge energy;
    Pilot pilot;

    template <class Archive>
    void serialize(Archive& archive) {
      archive(phase, start, home, weights, work_polygon, explore, errand, recalled, return_reason,
              problem, leg, passing, next_replan, next_reckoning, next_full_search, mapped_at,
              seconds_left, seconds_to_home, lanes, lawnmower_passes, hotspots, best_spot, energy,
              pilot);
    }
  };

  [[nodiscard]] bool begin(const LocalPose& pose);
  void reckon(const LocalPose& pose);
  void update_map(const LocalPose& pose);
  void replan(const LocalPose& pose, bool arrived);
  [[nodiscard]] Leg yo_yo_to(LocalPoint target) const;
  [[nodiscard]] std::optional<Leg> lawnmower_leg(const LocalPose& pose);
  [[nodiscard]] std::optional<Leg> greedy_leg(const LocalPose& pose) const;
  [[nodiscard]] std::optional<Leg> adaptive_leg(const LocalPose& pose, bool arrived);
  [[nodiscard]] std::vector<LocalPoint> lanes_over(const Area& area, LocalPoint from,
                                                   int pass) const;
  [[nodiscard]] std::string identity() const;

  MissionOptions options_;
  Observer observer_;
  Area area_;
  Area work_area_;
  Course course_;
  std::function<std::vector<Hotspot>()> oracle_;
};

}  // namespace fulmar
