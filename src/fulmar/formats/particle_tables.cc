#include "fulmar/formats/particle_tables.h"

#include "fulmar/core/text.h"
#include "fulmar/formats/table/quantities.h"
#include "fulmar/formats/table_reader.h"

namespace fulmar {
namespace {

constexpr double kDeepestM = 11000;

double number_up_to(const TableReader& table, Column column, double most) {
  const double value = table.required_number(column);
  if (value >= 0 && value <= most) return value;
  throw table.error("{} is {}, and must be from 0 to {}", table.names()[*column], value, most);
}

// A depth under another name or in another unit must not pass for no depth at all.
Column find_depth(const TableReader& table) {
  for (std::size_t column = 0; column < table.names().size(); ++column) {
    const std::string key = key_with_unit(table, column);
    for (const char* known : {"depth", "depth_m", "depth_metres", "depth_meters"}) {
      if (key == known) return column;
    }
  }
  for (const std::string& name : table.names()) {
    const std::string key = column_key(name);
    if (!key.starts_with("depth") && key != "z" && key != "z_m") continue;
    throw FileError(table.file(), "unknown units in '{}'; give depth_m, in metres downwards", name);
  }
  return std::nullopt;
}

}  // namespace

std::vector<ParticleStart> read_particle_starts(const Path& file) {
  TableReader table(file,
                    {.expected = {"id", "time", "latitude", "longitude", "depth_m", "lat", "lon"}});
  const Column id = table.find({"id"});
  const Column label = table.find({"label", "class"});
  const Column latitude = table.require({"latitude", "lat", "latitude_deg"});
  const Column longitude = table.require({"longitude", "lon", "long", "longitude_deg"});
  const Column depth = find_depth(table);
  const Column date = table.find({"date"});
  const Column time = table.find({"time", "timestamp", "datetime", "start_time"});
  std::vector<ParticleStart> starts;
  while (table.next()) {
    const auto north = latitude_in(table, latitude);
    const auto east = longitude_in(table, longitude);
    if (!north || !east) throw table.error("it has no latitude and longitude");
    ParticleStart& start = starts.emplace_back();
    start.id = id ? std::string(table.text(id)) : std::to_string(starts.size());
    start.label = table.text(label);
    start.place = {*north, *east};
    if (depth) start.depth_m = number_up_to(table, depth, kDeepestM);
    if (date || time)
      start.time = date ? table.required_time(date, time) : table.required_time(time);
  }
  if (starts.empty()) throw FileError(file, "it lists no particles");
  return starts;
}

std::map<std::string, DielMigration> read_migrations(const Path& file) {
  TableReader table(file, {.expected = {"label", "day_depth_m", "night_depth_m", "speed_m_s"}});
  const Column label = table.require({"label", "class"});
  const Column day = table.require({"day_depth_m"});
  const Column night = table.require({"night_depth_m"});
  const Column speed = table.require({"speed_m_s"});
  std::map<std::string, DielMigration> migrations;
  while (table.next()) {
    const DielMigration migration{number_up_to(table, day, kDeepestM),
                                  number_up_to(table, night, kDeepestM),
                                  number_up_to(table, speed, 1)};
    if (!migrations.emplace(to_lower(table.text(label)), migration).second) {
      throw table.error("'{}' is listed twice", table.text(label));
    }
  }
  return migrations;
}

VerticalMixing read_mixing_profile(const Path& file) {
  TableReader table(file, {.expected = {"depth_m", "diffusivity_m2_s"}});
  const Column depth = table.require({"depth_m"});
  const Column diffusivity = table.require({"diffusivity_m2_s"});
  std::map<double, double> profile;
  while (table.next()) {
    const double depth_m = number_up_to(table, depth, kDeepestM);
    if (!profile.emplace(depth_m, number_up_to(table, diffusivity, 100)).second) {
      throw table.error("the depth {} m is listed twice", depth_m);
    }
  }
  if (profile.empty()) throw FileError(file, "it lists no depths");
  return VerticalMixing(profile);
}

}  // namespace fulmar
