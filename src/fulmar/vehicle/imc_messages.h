#pragma once

// The IMC messages that fulmar exchanges with an LSTS autopilot (DUNE), as of IMC 5.4.
//
// `fields` lists a message's members in wire order, for both reading and writing. Angles,
// latitudes and longitudes are in radians. An inline message is an optional or a variant of the
// types expected there, so nesting is bounded by these declarations.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace fulmar::imc {

using U8 = std::uint8_t;
using U16 = std::uint16_t;

inline constexpr U16 kNoSystem = 0xFFFF;
inline constexpr U16 kAllSystems = 0xFFF0;
inline constexpr U8 kNoEntity = 0xFF;

// A message that is not listed here. Its payload is passed over.
struct Unknown {
  static constexpr U16 kId = 0xFFFF;
  void fields(auto& /*visit*/) {}
};

template <U16 Id>
struct Signal {
  static constexpr U16 kId = Id;
  void fields(auto& /*visit*/) {}
};
using Heartbeat = Signal<150>;
using Abort = Signal<550>;

template <U16 Id>
struct Scalar {
  static constexpr U16 kId = Id;
  float value = 0;
  void fields(auto& visit) { visit(value); }
};
using Temperature = Scalar<263>;   // °C
using Conductivity = Scalar<269>;  // S/m
using Salinity = Scalar<270>;      // PSU
using Chlorophyll = Scalar<289>;   // µg/L

// The vehicle's velocity in its own axes: forward, starboard, down.
template <U16 Id>
struct BodyVelocity {
  static constexpr U16 kId = Id;
  static constexpr U8 kAllValid = 7;
  U8 validity = kAllValid;
  double x = 0, y = 0, z = 0;
  void fields(auto& visit) { visit(validity, x, y, z); }
};
using GroundVelocity = BodyVelocity<259>;
using WaterVelocity = BodyVelocity<260>;

struct EntityInfo {
  static constexpr U16 kId = 3;
  U8 id = 0;
  std::string label, component;
  U16 activation_s = 0, deactivation_s = 0;
  void fields(auto& visit) { visit(id, label, component, activation_s, deactivation_s); }
};

struct EntityList {
  static constexpr U16 kId = 5;
  enum Operation : U8 { kReport, kQuery };
  Operation operation = kQuery;
  std::string list;  // label=id;label=id
  void fields(auto& visit) { visit(operation, list); }
};

struct TextMessage {
  static constexpr U16 kId = 160;
  std::string origin, text;
  void fields(auto& visit) { visit(origin, text); }
};

struct IridiumMsgRx {
  static constexpr U16 kId = 170;
  std::string origin;
  double time = 0, latitude = 0, longitude = 0;
  std::string data;
  void fields(auto& visit) { visit(origin, time, latitude, longitude, data); }
};

struct GpsFix {
  static constexpr U16 kId = 253;
  static constexpr U16 kValidPosition = 4;
  enum Type : U8 { kStandalone, kDifferential, kDeadReckoning, kManual, kSimulated };
  U16 validity = kValidPosition;
  Type type = kStandalone;
  U16 year = 0;
  U8 month = 0, day = 0;
  float time_of_day_s = 0;
  double latitude = 0, longitude = 0;
  float height_m = 0;
  U8 satellites = 0;
  float course = 0, speed_m_s = 0, hdop = 0, vdop = 0, horizontal_error_m = 0, vertical_error_m = 0;
  void fields(auto& visit) {
    visit(validity, type, year, month, day, time_of_day_s, latitude, longitude, height_m,
          satellites, course, speed_m_s, hdop, vdop, horizontal_error_m, vertical_error_m);
  }
};

struct FuelLevel {
  static constexpr U16 kId = 279;
  float percent = 0, confidence_percent = 0;
  std::string modes;
  void fields(auto& visit) { visit(percent, confidence_percent, modes); }
};

// The vehicle is `north_m` and `east_m` from the origin, which may move between messages.
struct EstimatedState {
  static constexpr U16 kId = 350;
  double origin_latitude = 0, origin_longitude = 0;
  float origin_height_m = 0, north_m = 0, east_m = 0, down_m = 0;
  float roll = 0, pitch = 0, heading = 0;
  float forward_m_s = 0, starboard_m_s = 0, heave_m_s = 0;
  float north_m_s = 0, east_m_s = 0, down_m_s = 0;
  float roll_rate = 0, pitch_rate = 0, yaw_rate = 0;
  float depth_m = -1, altitude_m = -1;  // Negative when not known.
  void fields(auto& visit) {
    visit(origin_latitude, origin_longitude, origin_height_m, north_m, east_m, down_m, roll, pitch,
          heading, forward_m_s, starboard_m_s, heave_m_s, north_m_s, east_m_s, down_m_s, roll_rate,
          pitch_rate, yaw_rate, depth_m, altitude_m);
  }
};

struct DesiredZ {
  static constexpr U16 kId = 401;
  static constexpr U8 kDepth = 1;
  float value = 0;
  U8 units = kDepth;
  void fields(auto& visit) { visit(value, units); }
};

struct DesiredSpeed {
  static constexpr U16 kId = 402;
  static constexpr U8 kMetresPerSecond = 0;
  double value = 0;
  U8 units = kMetresPerSecond;
  void fields(auto& visit) { visit(value, units); }
};

struct FollowReference {
  static constexpr U16 kId = 478;
  U16 control_system = kNoSystem;
  U8 control_entity = kNoEntity;
  float timeout_s = 0, loiter_radius_m = 0, altitude_interval_m = 0;
  void fields(auto& visit) {
    visit(control_system, control_entity, timeout_s, loiter_radius_m, altitude_interval_m);
  }
};

struct Reference {
  static constexpr U16 kId = 479;
  static constexpr U8 kPlaceSpeedAndZ = 0x07;
  static constexpr U8 kDone = 0x80;
  U8 flags = kPlaceSpeedAndZ;
  std::optional<DesiredSpeed> speed;
  std::optional<DesiredZ> z;
  double latitude = 0, longitude = 0;
  float radius_m = 0;
  void fields(auto& visit) { visit(flags, speed, z, latitude, longitude, radius_m); }
};

struct FollowRefState {
  static constexpr U16 kId = 480;
  enum State : U8 { kWait = 1, kGoTo, kLoiter, kHover, kElevator, kTimeout };
  U16 control_system = kNoSystem;
  U8 control_entity = kNoEntity;
  std::optional<Reference> reference;
  State state = kWait;
  U8 proximity = 1;
  void fields(auto& visit) { visit(control_system, control_entity, reference, state, proximity); }
};

struct VehicleState {
  static constexpr U16 kId = 500;
  enum Mode : U8 { kService, kCalibration, kError, kManeuver, kExternal, kBoot };
  Mode mode = kService;
  U8 error_count = 0;
  std::string error_entities;
  U16 maneuver_type = 0xFFFF;
  double maneuver_start = -1;
  U16 maneuver_eta_s = 0xFFFF;
  std::uint32_t control_loops = 0;
  U8 flags = 0;
  std::string last_error;
  double last_error_time = -1;
  void fields(auto& visit) {
    visit(mode, error_count, error_entities, maneuver_type, maneuver_start, maneuver_eta_s,
          control_loops, flags, last_error, last_error_time);
  }
};

struct TransmissionRequest {
  static constexpr U16 kId = 515;
  enum Means : U8 { kAcoustic = 1, kSatellite };
  static constexpr U8 kRaw = 2;
  U16 request_id = 0;
  Means means = kAcoustic;
  std::string destination;
  double deadline = 0;
  float range_m = 0;
  U8 data_mode = kRaw;
  std::optional<Unknown> message;
  std::string text, data;
  void fields(auto& visit) {
    visit(request_id, means, destination, deadline, range_m, data_mode, message, text, data);
  }
};

struct TransmissionStatus {
  static constexpr U16 kId = 516;
  static constexpr U8 kSent = 1;
  static constexpr U8 kBadInput = 101;  // This and all above it are failures.
  U16 request_id = 0;
  U8 status = kSent;
  float range_m = 0;
  std::string info;
  void fields(auto& visit) { visit(request_id, status, range_m, info); }
};

struct PlanManeuver {
  static constexpr U16 kId = 552;
  std::string name;
  std::optional<FollowReference> maneuver;
  std::vector<Unknown> start_actions, end_actions;
  void fields(auto& visit) { visit(name, maneuver, start_actions, end_actions); }
};

struct PlanSpecification {
  static constexpr U16 kId = 551;
  std::string plan_id, description, name_space;
  std::vector<Unknown> variables;
  std::string first_maneuver;
  std::vector<PlanManeuver> maneuvers;
  std::vector<Unknown> transitions, start_actions, end_actions;
  void fields(auto& visit) {
    visit(plan_id, description, name_space, variables, first_maneuver, maneuvers, transitions,
          start_actions, end_actions);
  }
};

struct PlanControl {
  static constexpr U16 kId = 559;
  enum Type : U8 { kRequest, kSuccess, kFailure, kInProgress };
  enum Operation : U8 { kStart, kStop, kLoad, kGet };
  Type type = kRequest;
  Operation operation = kStart;
  U16 request_id = 0;
  std::string plan_id;
  U16 flags = 0;
  std::variant<std::monostate, PlanSpecification, FollowReference> plan;
  std::string info;
  void fields(auto& visit) { visit(type, operation, request_id, plan_id, flags, plan, info); }
};

struct PlanControlState {
  static constexpr U16 kId = 560;
  enum State : U8 { kBlocked, kReady, kInitializing, kExecuting };
  enum Outcome : U8 { kNone, kSuccess, kFailure };
  State state = kReady;
  std::string plan_id;  // Of the plan that runs, or that ran last.
  std::int32_t plan_eta_s = -1;
  float progress_percent = -1;
  std::string maneuver_name;
  U16 maneuver_type = 0xFFFF;
  std::int32_t maneuver_eta_s = -1;
  Outcome last_outcome = kNone;
  void fields(auto& visit) {
    visit(state, plan_id, plan_eta_s, progress_percent, maneuver_name, maneuver_type,
          maneuver_eta_s, last_outcome);
  }
};

struct UamRxFrame {
  static constexpr U16 kId = 815;
  std::string source, destination;
  U8 flags = 0;
  std::string data;
  void fields(auto& visit) { visit(source, destination, flags, data); }
};

using Message = std::variant<Unknown, Heartbeat, Abort, Temperature, Conductivity, Salinity,
                             Chlorophyll, GroundVelocity, WaterVelocity, EntityInfo, EntityList,
                             TextMessage, IridiumMsgRx, GpsFix, FuelLevel, EstimatedState,
                             Reference, FollowRefState, VehicleState, TransmissionRequest,
                             TransmissionStatus, PlanControl, PlanControlState, UamRxFrame>;

struct Packet {
  Message message;
  double time = 0;  // Unix seconds on the sender's clock.
  U16 source = kNoSystem;
  U8 source_entity = kNoEntity;
  U16 destination = kNoSystem;
  U8 destination_entity = kNoEntity;

  // Null if the message is of another type.
  template <class T>
  [[nodiscard]] const T* as() const {
    return std::get_if<T>(&message);
  }
};

}  // namespace fulmar::imc
