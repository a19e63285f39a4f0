#pragma once

#include <deque>

#include "fulmar/jobs/onboard/journal.h"
#include "fulmar/jobs/onboard/logbook.h"
#include "fulmar/store/records.h"
#include "fulmar/vehicle/steady_clock.h"
#include "fulmar/vehicle/telemetry.h"

namespace fulmar {

// Takes the vehicle's measurements, puts them on the mission's time line, and passes them to the
// mission loop and the dataset at the rate that those need.
class Navigator {
 public:
  Navigator(MissionClock clock, JournaledLoop& loop, Logbook& logbook)
      : clock_(clock), loop_(loop), logbook_(logbook) {}

  void receive(const imc::Packet& packet, double uptime_s);

  [[nodiscard]] const MissionClock& clock() const { return clock_; }
  // The mission's time, or this computer's until there has been navigation.
  [[nodiscard]] UnixTime time_at(double uptime_s) const;
  [[nodiscard]] bool is_fresh(double uptime_s) const;
  [[nodiscard]] bool is_at_surface() const;
  [[nodiscard]] std::optional<double> battery_percent() const { return battery_percent_; }
  // With no depth or position unless there was navigation within seconds of `time`.
  [[nodiscard]] Whereabouts whereabouts(UnixTime time) const;

  // For the dataset: a value of each quantity every so often.
  [[nodiscard]] std::vector<SensorValue> take_readings() { return std::exchange(readings_, {}); }

 private:
  void record(std::string_view name, UnixTime time, double value);
  void take_pose(VehiclePose pose, double uptime_s);
  [[nodiscard]] bool is_due(std::string_view name, UnixTime time, double interval_s);

  MissionClock clock_;
  JournaledLoop& loop_;
  Logbook& logbook_;
  Telemetry telemetry_;
  std::deque<VehiclePose> track_;
  double progressed_at_s_ = 0;
  UnixTime last_satellite_fix_ = 0;
  std::optional<double> battery_percent_;
  std::map<std::string_view, UnixTime> last_taken_;
  std::vector<SensorValue> readings_;
};

}  // namespace fulmar
