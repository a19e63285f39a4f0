#include "fulmar/formats/sensors/seabird.h"

#include <algorithm>
#include <map>
#include <set>

#include "fulmar/core/text.h"
#include "fulmar/formats/table/quantities.h"
#include "fulmar/formats/table/records.h"

namespace fulmar {
namespace {

constexpr std::size_t kColumnWidth = 11;
constexpr double kSbe9ScansPerSecond = 24;
constexpr double kIts68PerIts90 = 1.00024;

struct Cast {
  [[nodiscard]] std::string_view field(const std::string& key) const {
    const auto found = header.find(key);
    return found == header.end() ? std::string_view() : found->second;
  }
  [[nodiscard]] const std::vector<double>* column(std::string_view code) const {
    const auto found = std::ranges::find(codes, code);
    return found == codes.end() ? nullptr : &values[found - codes.begin()];
  }

  bool is_sbe9 = false;
  std::map<std::string, std::string> header;
  std::vector<std::string> codes;         // Such as t090C.
  std::vector<std::string> descriptions;  // Such as "Temperature [ITS-90, deg C]".
  std::vector<std::vector<double>> values;
};

void read_header_line(std::string_view line, Cast& cast) {
  cast.is_sbe9 |= line.starts_with("* Sea-Bird SBE 9");
  line.remove_prefix(std::min(line.size(), line.find_first_not_of("*# ")));
  const auto mark = std::min(line.find('='), line.size());
  const auto end_of_key = mark == line.size() ? line.find(':') : mark;
  if (end_of_key == std::string_view::npos) return;
  const std::string key = column_key(line.substr(0, end_of_key));
  const std::string_view value = trim(line.substr(end_of_key + 1));
  if (key == fmt::format("name_{}", cast.codes.size())) {
    const auto colon = std::min(value.find(':'), value.size());
    cast.codes.emplace_back(value.substr(0, colon));
    cast.descriptions.emplace_back(value.substr(colon));
    cast.values.emplace_back();
  }
  cast.header.emplace(key, value);
}

// A value may fill its 11 characters and touch the one before.
std::vector<std::string_view> cells_of(std::string_view line, std::size_t count) {
  std::vector<std::string_view> cells = split(line, ' ');
  std::erase(cells, "");
  if (cells.size() == count || line.size() > count * kColumnWidth) return cells;
  cells.clear();
  const std::size_t first = line.size() - std::min(line.size(), (count - 1) * kColumnWidth);
  if (first == 0) return cells;
  cells.push_back(line.substr(0, first));
  for (std::size_t at = first; at < line.size(); at += kColumnWidth) {
    cells.push_back(line.substr(at, kColumnWidth));
  }
  return cells;
}

Cast read_cast(const Path& file) {
  Cast cast;
  RecordScanner lines(table_in_file(file), kWholeLines, 0);
  do {
    if (!lines.next()) throw FileError(file, "is not a Sea-Bird .cnv file: it has no *END* line");
    read_header_line(lines.cells()[0], cast);
  } while (lines.cells()[0] != "*END*");
  if (cast.codes.empty()) throw FileError(file, "its header names no columns");
  if (cast.field("file_type") == "binary") throw FileError(file, "is binary; convert it to ASCII");
  const auto bad_flag = parse_number(cast.field("bad_flag"));
  while (lines.next()) {
    if (lines.cells()[0].empty()) continue;
    const auto cells = cells_of(lines.cells()[0], cast.codes.size());
    if (cells.size() != cast.codes.size()) {
      throw FileError(file, "line {}: it does not have the header's {} values", lines.line(),
                      cast.codes.size());
    }
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const auto value = parse_number(cells[index]);
      if (!value && !is_missing(cells[index])) {
        throw FileError(file, "line {}: \"{}\" is not a number", lines.line(), cells[index]);
      }
      cast.values[index].push_back(value && value != bad_flag ? *value : NAN);
    }
  }
  return cast;
}

UnixTime start_of(const Path& file, const Cast& cast) {
  for (const char* key : {"start_time", "nmea_utc_time", "system_utc"}) {
    const std::string_view written = cast.field(key);
    try {
      if (!written.empty()) return parse_time(written.substr(0, written.find('[')));
    } catch (const Error& error) {
      throw FileError(file, "{}: {}", key, error.what());
    }
  }
  throw FileError(file, "its header has no start_time");
}

std::vector<UnixTime> row_times(const Path& file, const Cast& cast) {
  const UnixTime start = start_of(file, cast);
  const UnixTime year_2000 = utc_time(2000, 1, 1);
  const UnixTime day_zero = parse_time(format_time(start).substr(0, 4) + "-01-01") - 86400;
  const double averaged =
      parse_number(cast.field("number_of_scans_averaged_by_the_deck_unit")).value_or(1);
  struct Clock {
    const char* code;
    UnixTime zero;
    double step_s;
  };
  std::vector<Clock> clocks = {{"timeS", start, 1},
                               {"timeY", 0, 1},
                               {"timeQ", year_2000, 1},
                               {"timeK", year_2000, 1},
                               {"timeN", 0, 1},
                               {"timeM", start, 60},
                               {"timeJ", day_zero, 86400},
                               {"timeJV2", day_zero, 86400},
                               {"timeH", start, 3600}};
  const double scan_s = averaged / kSbe9ScansPerSecond;
  if (cast.is_sbe9) clocks.push_back({"scan", start - scan_s, scan_s});
  std::vector<UnixTime> times;
  for (const Clock& clock : clocks) {
    const auto* ticks = cast.column(clock.code);
    if (ticks == nullptr) continue;
    for (const double tick : *ticks) times.push_back(clock.zero + tick * clock.step_s);
    return times;
  }
  const auto interval = split(cast.field("interval"), ':');
  const double step_s =
      interval[0] == "seconds" ? parse_number(interval.back()).value_or(0.01) : 0.01;
  for (std::size_t row = 0; row < cast.values[0].size(); ++row)
    times.push_back(start + row * step_s);
  return times;
}

std::pair<std::string, double> name_and_factor(std::string_view code,
                                               std::string_view description) {
  const auto is_one_of = [&](std::string_view codes) {
    return std::ranges::count(split(codes, ','), code) > 0;
  };
  if (is_one_of("depSM,depFM")) return {"depth_m", 1};
  if (is_one_of("depSF,depFF")) return {"depth_m", 0.3048};
  if (is_one_of("prDM,prdM,prM,prSM,pr")) return {"pressure_dbar", 1};
  if (is_one_of("t090C,t090,tv290C,t4990C,tnc90C")) return {"temperature_c", 1};
  if (is_one_of("t068C,t068,tv268C,t4968C,tnc68C")) return {"temperature_c", 1 / kIts68PerIts90};
  if (is_one_of("sal00")) return {"salinity_psu", 1};
  if (is_one_of("flECO-AFL,wetStar,flC")) return {"chlorophyll_mg_m3", 1};
  const auto open = description.rfind('[');
  const auto unit =
      open == std::string_view::npos ? "" : split(description.substr(open), ',').back();
  const std::string key = column_key(code), unit_key = column_key(unit);
  if (is_one_of("latitude,longitude") || key.ends_with(unit_key)) return {key, 1};
  return {key + '_' + unit_key, 1};
}

}  // namespace

std::vector<SensorSeries> read_seabird(const Path& file) {
  const Cast cast = read_cast(file);
  const std::vector<UnixTime> times = row_times(file, cast);
  const auto* flags = cast.column("flag");
  std::vector<SensorSeries> log;
  std::set<std::string> taken = {"scan", "flag", "nbin"};
  for (std::size_t index = 0; index < cast.codes.size(); ++index) {
    const auto [name, factor] = name_and_factor(cast.codes[index], cast.descriptions[index]);
    if (name.empty() || name.starts_with("time") || !taken.insert(name).second) continue;
    SensorSeries& series = log.emplace_back(name);
    for (std::size_t row = 0; row < times.size(); ++row) {
      const double value = cast.values[index][row];
      if (!std::isfinite(value + times[row] + (flags == nullptr ? 0 : (*flags)[row]))) continue;
      series.times.push_back(times[row]);
      series.values.push_back(value * factor);
    }
  }
  for (const std::string name : {"latitude", "longitude"}) {
    auto degrees = parse_degrees(cast.field("nmea_" + name));
    if (!degrees) degrees = parse_degrees(cast.field(name));
    if (!degrees || taken.contains(name)) continue;
    SensorSeries& series = log.emplace_back(name);
    std::ranges::copy_if(times, std::back_inserter(series.times),
                         [](UnixTime time) { return std::isfinite(time); });
    series.values.assign(series.times.size(), *degrees);
  }
  return log;
}

}  // namespace fulmar
