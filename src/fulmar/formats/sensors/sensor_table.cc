#include "fulmar/formats/sensors/sensor_table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "fulmar/core/angles.h"
#include "fulmar/core/text.h"
#include "fulmar/formats/table/quantities.h"
#include "fulmar/formats/table/records.h"

namespace fulmar {
namespace {

struct Conversion {
  std::string_view units;  // Their keys without underscores, separated by commas.
  double factor = 1;
  double offset = 0;
};

struct KnownQuantity {
  std::string_view name;
  std::string_view stems;
  std::vector<Conversion> conversions;
};

const std::vector<KnownQuantity>& known_quantities() {
  constexpr std::string_view kDegrees = ",deg,degree,degrees,decimaldegrees,dd,wgs84";
  static const std::vector<KnownQuantity> quantities = {
      {"depth_m",
       "depth,dep,vehicledepth",
       {{",m,metres,meters"}, {"ft,feet", 0.3048}, {"cm", 0.01}}},
      {"latitude",
       "latitude,lat",
       {{kDegrees}, {"n,degn,degreesnorth"}, {"s,degs", -1}, {"rad,radians", 1 / kDegree}}},
      {"longitude",
       "longitude,lon,long,lng",
       {{kDegrees}, {"e,dege,degreeseast"}, {"w,degw", -1}, {"rad,radians", 1 / kDegree}}},
      {"temperature_c",
       "temperature,temp,watertemperature",
       {{",c,degc,celsius,degreesc,degreecelsius,degreescelsius"},
        {"k,kelvin", 1, -273.15},
        {"f,degf", 5.0 / 9, -160.0 / 9}}},
      {"salinity_psu", "salinity,sal,psal", {{",psu,pss78"}}},
      {"chlorophyll_mg_m3", "chlorophyll,chlorophylla,chl,chla", {{",mgm3,ugl,ugl1"}}},
      {"pressure_dbar", "pressure,pres,press", {{"dbar,db,decibar"}}},
  };
  return quantities;
}

struct SensorColumn {
  std::size_t index = 0;
  SensorSeries series;
  bool is_known = false;
  Conversion conversion;
  std::size_t words = 0;  // Cells that hold something other than a number.
  std::optional<FileError> first_word;
};

SensorColumn sensor_column(const TableReader& table, std::size_t index) {
  SensorColumn column{index, {key_with_unit(table, index)}};
  std::string key = column.series.name;
  std::erase(key, '_');
  for (const KnownQuantity& quantity : known_quantities()) {
    for (const std::string_view stem : split(quantity.stems, ',')) {
      if (!key.starts_with(stem)) continue;
      for (const Conversion& conversion : quantity.conversions) {
        if (std::ranges::count(split(conversion.units, ','), key.substr(stem.size())) == 0)
          continue;
        return {index, {std::string(quantity.name)}, true, conversion};
      }
    }
    // A name that carries its unit may have that unit spelt otherwise below it.
    if (column_key(table.names()[index]) == quantity.name) column.series.name = quantity.name;
  }
  column.is_known =
      std::ranges::count(known_quantities(), column.series.name, &KnownQuantity::name) > 0;
  return column;
}

std::optional<double> value_in(const TableReader& table, SensorColumn& column) {
  const Conversion& conversion = column.conversion;
  std::optional<double> value;
  if (!column.is_known) {
    try {
      value = column.words == 0 ? table.number(column.index) : table.number_if_any(column.index);
      column.words += column.words > 0 && !value && !is_missing(table.text(column.index)) ? 1 : 0;
    } catch (const FileError& error) {
      column.first_word = error;
      column.words = 1;
    }
    return value;
  }
  const bool is_in_degrees = std::abs(conversion.factor) == 1;
  if (column.series.name == "latitude" && is_in_degrees) {
    value = latitude_in(table, column.index);
  } else if (column.series.name == "longitude" && is_in_degrees) {
    value = longitude_in(table, column.index);
  } else {
    value = table.number(column.index);
  }
  if (!value || *value == -999 || *value == -9999) return std::nullopt;  // Loggers' "no value".
  return *value * conversion.factor + conversion.offset;
}

// PyOPIA's file has two comment lines, the units, the descriptions and then the header.
bool is_pyopia_auxiliary(const TableSource& source, std::vector<std::string>& units) {
  RecordScanner records(source, ',', 0);
  for (int line = 1; line <= 5 && records.next(); ++line) {
    const std::string_view first = records.cells()[0];
    if (line <= 2 && !first.starts_with('%') && !first.starts_with('#')) return false;
    if (line == 3) units.assign(records.cells().begin(), records.cells().end());
    if (line == 5) return first == "time" && units.size() == records.cells().size();
  }
  return false;
}

}  // namespace

const std::vector<std::string_view>& time_column_names() {
  static const std::vector<std::string_view> names = {
      "time",          "timestamp",   "date_time", "time_utc",  "utc_time", "date_time_utc",
      "timestamp_utc", "utc",         "iso_time",  "unix_time", "epoch",    "time_s",
      "timestamp_s",   "unix_time_s", "date",      "date_utc"};
  return names;
}

TimeColumns find_time_columns(const TableReader& table) {
  const Column time = table.find(time_column_names());
  const Column date = table.find({"date", "date_utc"});
  if (date && time != date && time == table.find({"time", "time_utc", "utc_time", "utc"})) {
    return {date, time};
  }
  return {time};
}

std::vector<SensorSeries> read_sensor_table(const Path& file, DateOrder date_order) {
  const TableSource source = table_in_file(file);
  TableOptions options{.expected = {time_column_names().begin(), time_column_names().end()},
                       .date_order = date_order};
  options.expected.insert(options.expected.end(), {"depth_m", "depth", "latitude", "longitude"});
  std::vector<std::string> units;
  if (is_pyopia_auxiliary(source, units)) {
    options.skip_lines = 4;
    options.units = units;
  }
  TableReader table(source, options);
  (void)table.require(time_column_names());
  const TimeColumns when = find_time_columns(table);

  std::vector<SensorColumn> columns;
  std::map<std::string, std::size_t> taken;
  for (std::size_t index = 0; index < table.names().size(); ++index) {
    if (index == when.date || index == when.clock) continue;
    SensorColumn column = sensor_column(table, index);
    if (column.series.name.empty()) continue;
    if (const auto [other, is_new] = taken.emplace(column.series.name, index); !is_new) {
      throw FileError(file, "the columns \"{}\" and \"{}\" both give {}; rename or remove one",
                      table.names()[other->second], table.names()[index], column.series.name);
    }
    columns.push_back(std::move(column));
  }

  const auto position_of = [&](const char* name) -> Column {
    return taken.contains(name) ? Column(taken[name]) : std::nullopt;
  };
  const Column latitude = position_of("latitude"), longitude = position_of("longitude");
  while (table.next()) {
    const UnixTime time = table.required_time(when.date, when.clock);
    // Receivers write 0, 0 while they have no fix.
    const bool no_fix = table.number_if_any(latitude) == 0 && table.number_if_any(longitude) == 0;
    for (SensorColumn& column : columns) {
      if (no_fix && (column.index == latitude || column.index == longitude)) continue;
      if (const auto value = value_in(table, column)) {
        column.series.times.push_back(time);
        column.series.values.push_back(*value);
      }
    }
  }

  std::vector<SensorSeries> log;
  for (SensorColumn& column : columns) {
    // Mostly words make a column of remarks. Mostly numbers make a sensor with a bad cell.
    if (column.words >= column.series.values.size()) continue;
    if (column.first_word) throw FileError(*column.first_word);
    log.push_back(std::move(column.series));
  }
  return log;
}

}  // namespace fulmar
