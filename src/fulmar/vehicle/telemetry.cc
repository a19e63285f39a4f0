#include "fulmar/vehicle/telemetry.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "fulmar/core/angles.h"
#include "fulmar/core/text.h"

namespace fulmar {
namespace {

constexpr double kSamePingS = 0.09;
constexpr double kOldestAttitudeS = 2;
constexpr double kFarthestOffsetM = 1e6;
// "Not known" is -1. A pressure sensor at the surface reads a little either side of zero.
constexpr double kHighestDepthM = -0.9;

// (0, 0) is what an autopilot sends before its first fix.
std::optional<GeoPoint> to_degrees(double latitude, double longitude) {
  const GeoPoint point{latitude / kDegree, longitude / kDegree};
  const bool on_earth = std::abs(point.latitude) <= 90 && std::abs(point.longitude) <= 360;
  if (!on_earth || (latitude == 0 && longitude == 0)) return std::nullopt;
  return point;
}

}  // namespace

Measurement Telemetry::read_pose(const imc::EstimatedState& state, UnixTime time) {
  const auto origin = to_degrees(state.origin_latitude, state.origin_longitude);
  const bool usable = origin && std::hypot(state.north_m, state.east_m) < kFarthestOffsetM &&
                      state.depth_m > kHighestDepthM &&
                      std::isfinite(state.depth_m + state.roll + state.pitch + state.heading);
  if (!usable) return {};
  pose_ = {.time = time,
           .position = LocalFrame(*origin).to_geo({state.east_m, state.north_m}),
           .depth_m = std::max(state.depth_m, 0.F),
           .attitude = {state.roll, state.pitch, state.heading}};
  if (state.altitude_m >= 0 && std::isfinite(state.altitude_m))
    pose_->altitude_m = state.altitude_m;
  return *pose_;
}

Measurement Telemetry::read_value(std::string_view name, double value, const imc::Packet& packet) {
  if (!std::isfinite(value)) return {};
  auto& senders = senders_[name];
  if (std::ranges::count(senders, packet.source_entity) == 0) {
    senders.push_back(packet.source_entity);
  }
  return SensorValue{packet.time, name, packet.source_entity, value};
}

// The two halves of a ping come as two messages, in either order. An invalid one still holds the
// values of the ping before.
Measurement Telemetry::read_velocity(const auto& velocity, const imc::Packet& packet) {
  if (!pose_ || std::abs(packet.time - pose_->time) > kOldestAttitudeS) return {};
  HalfPing half{packet.time};
  if ((velocity.validity & velocity.kAllValid) == velocity.kAllValid &&
      std::isfinite(velocity.x + velocity.y + velocity.z)) {
    half.velocity = to_earth_axes(velocity.x, velocity.y, velocity.z, pose_->attitude);
  }
  auto& [is_ctd, ground, water] = entities_[packet.source_entity];
  if (velocity.kId == imc::GroundVelocity::kId) {
    ground = half;
  } else if (const auto unpaired = std::exchange(water, half)) {
    return DvlPing{unpaired->time, std::nullopt, unpaired->velocity};
  }
  if (!ground || !water || std::abs(ground->time - water->time) > kSamePingS) return {};
  const DvlPing ping{water->time, ground->velocity, water->velocity};
  ground = water = std::nullopt;
  return ping;
}

void Telemetry::name_entity(imc::U8 id, std::string_view label) {
  const std::string name = to_lower(label);
  if (name == "ctd" || name == "oemx" || name == "water quality sensor")
    entities_[id].is_ctd = true;
}

Measurement Telemetry::read(const imc::Packet& packet) {
  if (!std::isfinite(packet.time)) return {};
  if (const auto* state = packet.as<imc::EstimatedState>()) return read_pose(*state, packet.time);
  if (const auto* ground = packet.as<imc::GroundVelocity>()) return read_velocity(*ground, packet);
  if (const auto* water = packet.as<imc::WaterVelocity>()) return read_velocity(*water, packet);
  if (const auto* temperature = packet.as<imc::Temperature>()) {
    return read_value("temperature_c", temperature->value, packet);
  }
  if (const auto* chlorophyll = packet.as<imc::Chlorophyll>()) {
    return read_value("chlorophyll_mg_m3", chlorophyll->value, packet);
  }
  if (const auto* fuel = packet.as<imc::FuelLevel>()) {
    return read_value("battery_percent", fuel->percent, packet);
  }
  // These two are negative when the sensor is out of the water.
  if (const auto* salinity = packet.as<imc::Salinity>(); salinity && salinity->value >= 0) {
    entities_[packet.source_entity].is_ctd = true;
    return read_value("salinity_psu", salinity->value, packet);
  }
  if (const auto* cell = packet.as<imc::Conductivity>(); cell && cell->value >= 0) {
    entities_[packet.source_entity].is_ctd = true;
    return read_value("conductivity_s_m", cell->value, packet);
  }
  if (const auto* fix = packet.as<imc::GpsFix>()) {
    const auto position = to_degrees(fix->latitude, fix->longitude);
    const bool measured = fix->type != fix->kDeadReckoning && fix->type != fix->kManual;
    if (position && measured && (fix->validity & fix->kValidPosition) != 0) {
      return SatelliteFix{packet.time, *position};
    }
  } else if (const auto* info = packet.as<imc::EntityInfo>()) {
    name_entity(info->id, info->label);
  } else if (const auto* entities = packet.as<imc::EntityList>()) {
    for (const std::string_view entry : split(entities->list, ';')) {
      const auto parts = split(entry, '=');
      const auto id = parts.size() == 2 ? parse_number(parts[1]) : std::nullopt;
      if (id && *id >= 0 && *id < imc::kNoEntity) name_entity(*id, parts[0]);
    }
  }
  return {};
}

std::optional<imc::U8> Telemetry::source_of(std::string_view name) const {
  const auto senders = senders_.find(name);
  if (senders == senders_.end()) return std::nullopt;
  for (const imc::U8 id : senders->second) {
    const auto entity = entities_.find(id);
    if (entity != entities_.end() && entity->second.is_ctd) return id;
  }
  if (name == "temperature_c" && senders->second.size() > 1) return std::nullopt;
  return senders->second.front();
}

}  // namespace fulmar
