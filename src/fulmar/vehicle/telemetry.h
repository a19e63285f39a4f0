#pragma once

#include <array>
#include <map>
#include <string_view>

#include "fulmar/ocean/dvl.h"
#include "fulmar/vehicle/imc_messages.h"

namespace fulmar {

struct VehiclePose {
  UnixTime time = 0;
  GeoPoint position;
  double depth_m = 0;
  std::optional<double> altitude_m;
  Attitude attitude;
};

// The vehicle's velocities in earth axes. The current is their difference.
struct DvlPing {
  UnixTime time = 0;
  std::optional<Velocity> over_ground;
  std::optional<Velocity> through_water;
};

struct SatelliteFix {
  UnixTime time = 0;
  GeoPoint position;
};

struct SensorValue {
  UnixTime time = 0;
  std::string_view name;  // As a SensorSeries has it, such as temperature_c.
  imc::U8 entity = 0;
  double value = 0;
};

using Measurement = std::variant<std::monostate, VehiclePose, DvlPing, SatelliteFix, SensorValue>;

// Turns one vehicle's packets, live or logged, into measurements in degrees and earth axes. It
// drops what the autopilot marks invalid, and what is not finite.
class Telemetry {
 public:
  [[nodiscard]] Measurement read(const imc::Packet& packet);

  // The entity to believe for a quantity, as far as is known yet. A vehicle has thermometers on its
  // boards too, so of several the CTD is taken, and none if no CTD is among them.
  [[nodiscard]] std::optional<imc::U8> source_of(std::string_view name) const;

  [[nodiscard]] const std::optional<VehiclePose>& pose() const { return pose_; }

 private:
  struct HalfPing {
    UnixTime time = 0;
    std::optional<Velocity> velocity;
  };
  struct Entity {
    bool is_ctd = false;
    std::optional<HalfPing> ground, water;
  };

  Measurement read_pose(const imc::EstimatedState& state, UnixTime time);
  Measurement read_value(std::string_view name, double value, const imc::Packet& packet);
  Measurement read_velocity(const auto& velocity, const imc::Packet& packet);
  void name_entity(imc::U8 id, std::string_view label);

  std::optional<VehiclePose> pose_;
  std::map<imc::U8, Entity> entities_;
  std::map<std::string_view, std::vector<imc::U8>> senders_;  // In the order first heard.
};

}  // namespace fulmar
